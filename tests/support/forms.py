"""A page's form as a browser would send it."""

from lxml import html


def form_on(response, **typed):
    """The first that has fields. A list is several values, and an empty one unticks."""
    form = html.fromstring(response.text).xpath("//main//form[@method='post'][.//label]")[0]
    for blank in form.xpath(".//template"):
        blank.drop_tree()
    values = {}
    for name, value in form.form_values():
        # A browser drops the line break that opens a text area.
        values.setdefault(name, []).append(value.removeprefix("\n"))
    return values | typed
