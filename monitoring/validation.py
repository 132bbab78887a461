from collections import defaultdict

import pydantic
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError


def explain(error: pydantic.ValidationError) -> ValidationError:
    """The library's refusal of a parameter or schema, in the form that pages and API show."""
    by_field = defaultdict(list)
    for each in error.errors():
        field = str(each["loc"][0]) if each["loc"] else NON_FIELD_ERRORS
        by_field[field].append(each["msg"].removeprefix("Value error, "))
    return ValidationError(dict(by_field))
