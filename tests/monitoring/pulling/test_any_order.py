"""Whatever is written, pulled, touched, removed and moved, in whatever order."""

import random
from datetime import UTC, datetime

import pandas as pd
import pytest

from monitoring.locations import watermark
from monitoring.models import Dataset, Feed, Source
from monitoring.services import sources
from monitoring.tables import table_of
from registry.inventory import services as inventory
from tests.support.places import attach, held, pull, remove
from tests.support.portfolio import loans

ROWS = loans("2025-01", 300)
STEPS = 30


class World:
    """Does each thing to Tenure, and keeps its own account of what should follow."""

    def __init__(self, cast, versions, place, seed):
        self.cast = cast
        self.versions = versions
        self.place = place
        self.random = random.Random(seed)
        self.unwritten = self.random.sample(range(len(ROWS)), len(ROWS))
        self.moment = datetime(2025, 1, 16, tzinfo=UTC)
        self.erased = set()
        self.withdrawn = {version: set() for version in versions}

    def write(self):
        numbers = [self.unwritten.pop() for _ in range(min(self.random.randint(1, 25), len(self.unwritten)))]
        if numbers:
            where = self.random.choice([*self.place.frames, "log.csv"]) if self.has_files else numbers
            self.place.append(ROWS.iloc[numbers], where)

    @property
    def has_files(self):
        return hasattr(self.place, "touch")

    def disturb(self):
        if not self.has_files:
            self.place.publish(watermark=self.random.choice(["n", "applied", "loan_id"]))
        elif self.place.frames:
            name = self.random.choice(sorted(self.place.frames))
            other = f"{self.random.getrandbits(32)}.{self.random.choice(['csv', 'parquet'])}"
            how = self.random.choice(["touch", "copy", "rename"])
            if how == "touch":
                self.place.touch(name)
            else:
                self.place.write(other, self.place.remove(name) if how == "rename" else self.place.frames[name])

    def remove(self):
        in_use = Dataset.objects.filter(kind="batch", withdrawn_at=None, erased_at=None).order_by("pk")
        if in_use:
            dataset = self.random.choice(list(in_use))
            how = self.random.choice(["withdrawn", "erased", "purged"])
            ids = table_of([dataset], Feed.of(dataset.version).schema).levels("loan_id").labels
            (self.withdrawn[dataset.version] if how == "withdrawn" else self.erased).update(ids)
            remove(self.cast, dataset, how)

    def move(self):
        self.moment = datetime(2025, 1, self.random.randint(2, 30), tzinfo=UTC)
        sources.change_source(self.cast.owner, Source.objects.last(), {"starts_at": self.moment})

    def expected(self, version):
        written = ROWS.drop(index=self.unwritten)
        is_later = written["applied"] >= pd.Timestamp(self.moment).tz_localize(None)
        own = written[is_later == (version.number == 2)]
        return sorted(set(own["loan_id"]) - self.erased - self.withdrawn[version])


@pytest.mark.parametrize(
    ("kind", "seed"), [("folder", 0), ("folder", 1), ("folder", 2), ("s3", 3), ("sqlite", 4), ("postgres", 5)]
)
def test_every_row_is_held_once_by_its_version_unless_it_was_removed(
    cast, version, make_place, kind, seed, monkeypatch
):
    monkeypatch.setattr(watermark, "WINDOW_ROWS", 10)
    monkeypatch.setattr(watermark, "LEAST_BLOCK_ROWS", 20)
    monkeypatch.setattr(watermark, "MOST_BLOCKS", 4)
    second = inventory.add_version(cast.owner, version.model)
    world = World(cast, [version, second], make_place(kind), seed)
    attach(version)
    attach(second, starts_at=world.moment)
    world.write()
    for _ in range(STEPS):
        [step] = world.random.choices([world.write, pull, world.disturb, world.remove, world.move], [4, 4, 3, 2, 1])
        step()
        if step is pull:
            assert [held(each) for each in world.versions] == [world.expected(each) for each in world.versions]
    pull()
    assert [held(each) for each in world.versions] == [world.expected(each) for each in world.versions]
