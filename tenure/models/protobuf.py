"""Just enough of the protocol buffer format to look inside an ONNX file without loading it."""

from collections.abc import Iterator

Field = tuple[int, int | memoryview]
FIXED_WIDTHS = {1: 8, 5: 4}


def fields(message: memoryview) -> Iterator[Field]:
    """Each field's number and value. Raises ValueError where the bytes are not a whole message."""
    place = 0
    while place < len(message):
        key, place = _varint(message, place)
        number, form = divmod(key, 8)
        if form in FIXED_WIDTHS:
            size = FIXED_WIDTHS[form]
        elif form in (0, 2):
            size, place = _varint(message, place)
        else:
            raise ValueError("Unknown kind of field.")
        if form == 0:
            yield number, size
            continue
        if place + size > len(message):
            raise ValueError("The message is cut short.")
        yield number, message[place : place + size]
        place += size


def parts(message: memoryview, number: int) -> list[memoryview]:
    return [value for found, value in fields(message) if found == number and not isinstance(value, int)]


def texts(message: memoryview, number: int) -> list[str]:
    return [str(part, "utf-8") for part in parts(message, number)]


def integers(message: memoryview, number: int) -> list[int]:
    """Signed 64-bit integers, whether written one to a field or packed."""
    values = []
    for value in (value for found, value in fields(message) if found == number):
        if isinstance(value, int):
            values.append(value)
            continue
        place = 0
        while place < len(value):
            packed, place = _varint(value, place)
            values.append(packed)
    return [value - 2**64 if value >= 2**63 else value for value in values]


def _varint(message: memoryview, place: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(message[place : place + 10]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, place + index + 1
    raise ValueError("The message is cut short.")
