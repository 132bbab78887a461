"""The organisation's logo and confidentiality label."""

import base64
import io
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File

from tenure_core import files
from tenure_core.access import require
from tenure_core.ledger.write import writing
from tenure_core.models import Actor, Installation

FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
MOST_LOGO_MB = 5
MOST_LOGO_PIXELS = 25_000_000
# Enough for 300 dots to the inch at the size that it is printed.
PRINTED_PIXELS = (1200, 400)


def change_cover(actor: Actor, values: Mapping[str, Any]) -> Installation:
    """`values` may hold `confidentiality`, an uploaded `logo`, and `remove_logo`."""
    require(actor, "administer")
    changes = {name: values[name] for name in ("confidentiality",) if name in values}
    if values.get("logo"):
        changes["logo"] = files.store_bytes(_as_png(values["logo"]))
    elif values.get("remove_logo"):
        changes["logo"] = ""
    with writing(actor, "administer") as write:
        return write.change(Installation.get(), changes)


def logo_uri(installation: Installation) -> str:
    if not installation.logo:
        return ""
    return "data:image/png;base64," + base64.b64encode(files.path(installation.logo).read_bytes()).decode()


def _as_png(file: File) -> bytes:
    """Only its pixels are kept, in RGB, so nothing in the file can reach a dossier or break PDF/A."""
    from PIL import Image, ImageOps

    too_large = ValidationError({"logo": f"A logo may be at most {MOST_LOGO_MB} MB and 25 million pixels."})
    if file.size > MOST_LOGO_MB * 1024**2:
        raise too_large
    try:
        with Image.open(file, formats=FORMATS) as image:
            image.verify()
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MOST_LOGO_PIXELS:
                raise too_large
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise ValidationError({"logo": "Send a whole PNG, JPEG, WebP or GIF image. Export an SVG as PNG."}) from None
    upright.thumbnail(PRINTED_PIXELS)
    paper = Image.new("RGB", upright.size, "white")
    saved = io.BytesIO()
    paper.paste(upright, mask=upright)
    paper.save(saved, "PNG")
    return saved.getvalue()
