"""The options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from tenure.roles import KEYWORDS, Keyword, in_words

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
# A file of rows, or a folder of its parts.
TABLE = click.Path(exists=True, path_type=Path)
Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def _role_option(keyword: Keyword) -> Decorator:
    name = f"--{keyword.name.replace('_', '-')}"
    if keyword.shape == "flag":
        return click.option(f"{name}/--{keyword.written}", default=None, help=keyword.help)
    if keyword.shape == "choice":
        return click.option(name, type=click.Choice(list(keyword.choices)), help=keyword.help)
    return click.option(
        name,
        type=float if keyword.shape == "number" else str,
        metavar=keyword.written,
        multiple=keyword.repeatable,
        help=f"{keyword.help} Repeatable." if keyword.repeatable else keyword.help,
    )


role_options = _together(
    *map(_role_option, KEYWORDS.values()),
    click.option("--threshold", type=float, metavar="P", help="The prediction at or above which people act."),
)
output_options = _together(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."),
    click.option("--pdf", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write a report here."),
)


def role_facts(roles: dict[str, Any]) -> dict[str, str]:
    """The roles that were given, as a report lists them."""
    facts = {keyword.label: in_words(roles[name]) for name, keyword in KEYWORDS.items()}
    if roles["time"]:
        facts["Time zone"] = roles["zone"] or "UTC"
    facts["Threshold"] = in_words(roles["threshold"])
    return {name: value for name, value in facts.items() if value}
