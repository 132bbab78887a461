"""What is wrong with the installation itself. Administrators see it on the dashboard."""

from collections.abc import Callable, Iterable

from tenure_core.hooks import Hook

TROUBLES = Hook[Callable[[], Iterable[str]]]()
