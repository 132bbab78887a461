import json
from datetime import UTC, datetime, timedelta

import pytest

from monitoring.locations import Pulled, load_locations


class Feed:
    """A location as the scheduler uses it: each file's state is stored as JSON and given to the next pull."""

    def __init__(self, location, scratch):
        self.location = location
        self.scratch = scratch
        self.state = {}

    def each(self, after=timedelta(hours=1)):
        for pulled in self.location.pull(self.state, self.scratch, datetime.now(UTC) + after):
            self.state = json.loads(json.dumps(pulled.state))
            if isinstance(pulled, Pulled):
                yield pulled

    def contents(self, **when):
        return {pulled.name: pulled.path.read_text() for pulled in self.each(**when)}


@pytest.fixture
def feed_from(tmp_path):
    def build(**settings):
        lines = [f"{key} = {json.dumps(value)}".replace('{"env":', "{env =") for key, value in settings.items()]
        path = tmp_path / "sources.toml"
        path.write_text("\n".join(["[nightly]", 'models = ["loans"]', *lines]))
        scratch = tmp_path / "scratch"
        scratch.mkdir(exist_ok=True)
        return Feed(load_locations(path)["nightly"], scratch)

    return build
