"""Real folders, buckets and tables for a source to pull from, behind one way of writing to them."""

import json
import os
from pathlib import Path
from uuid import uuid4

import pandas as pd
from botocore.session import Session
from django.conf import settings
from django.utils import timezone
from sqlalchemy import NullPool, create_engine

from monitoring.models import Dataset, Feed, Source
from monitoring.retention.purging import mark_erased
from monitoring.services import datasets, sources
from monitoring.tables import table_of
from tenure_core.erasing import erase_files
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support.portfolio import ROLES, loans, start_monitoring

JANUARY = loans("2025-01", 600)
FIRST, REST = JANUARY[:400], JANUARY[400:]
# By what the data has, the columns to leave out.
LAYOUTS = {"ids and times": [], "times": ["loan_id"], "ids": ["applied"], "neither": ["loan_id", "applied"]}


class Place:
    def __init__(self):
        self.frames = {}

    def publish(self, name="drop", models=("loan-default",), **more):
        lines = [f"{key} = {json.dumps(value)}" for key, value in (self.settings | more | {"models": models}).items()]
        listed = settings.TENURE_SOURCES.read_text() if name != "drop" else ""
        settings.TENURE_SOURCES.write_text("\n".join([listed, f"[{name}]", *lines, ""]))
        return self

    def write(self, name, frame):
        self.frames[name] = frame
        self.put(name, frame.to_parquet() if name.endswith(".parquet") else frame.to_csv(index=False).encode())

    def append(self, frame, name="log.csv"):
        self.write(name, pd.concat([self.frames.get(name), frame], ignore_index=True))


class Folder(Place):
    def __init__(self, path):
        super().__init__()
        self.path = path
        path.mkdir()
        self.settings = {"kind": "folder", "path": str(path), "settle_seconds": 0}

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)
        self.touch(name)

    def touch(self, name):
        os.utime(self.path / name, (timezone.now().timestamp(),) * 2)

    def remove(self, name):
        (self.path / name).unlink()
        for folder in (self.path / each for each in Path(name).parents[:-1]):
            if not any(folder.iterdir()):
                folder.rmdir()
        return self.frames.pop(name)


class Bucket(Place):
    def __init__(self, endpoint):
        super().__init__()
        self.bucket = uuid4().hex
        self.settings = {"kind": "s3", "endpoint": endpoint, "region": "us-east-1", "bucket": self.bucket}
        self.settings |= {"access_key": "EXAMPLEKEYID", "secret_key": "example-secret"}
        self.client = Session().create_client(
            "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="EXAMPLEKEYID", aws_secret_access_key="example"
        )
        self.client.create_bucket(Bucket=self.bucket)

    def put(self, name, content):
        self.client.put_object(Bucket=self.bucket, Key=name, Body=content)

    def touch(self, name):
        """Its tag changes only with its bytes."""
        body = self.client.get_object(Bucket=self.bucket, Key=name)["Body"].read()
        self.put(name, body + b"\n" if name.endswith(".csv") else body)

    def remove(self, name):
        self.client.delete_object(Bucket=self.bucket, Key=name)
        return self.frames.pop(name)


class Warehouse(Place):
    def __init__(self, url):
        super().__init__()
        self.engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"), poolclass=NullPool)
        self.settings = {"kind": "sql", "url": url, "query": "select * from scored", "watermark": "n"}
        self.rows = 0

    def append(self, frame, numbers=None):
        frame.assign(n=list(numbers or range(self.rows, self.rows + len(frame)))).to_sql(
            "scored", self.engine, index=False, if_exists="append"
        )
        self.rows += len(frame)

    def run(self, statement):
        with self.engine.begin() as connection:
            connection.exec_driver_sql(statement)


def attach(version, *kinds, without=(), **values):
    roles = {role: name for role, name in ROLES.items() if name not in without}
    checks = start_monitoring(version, *kinds, roles=roles, reference=loans("2024-12").drop(columns=list(without)))
    sources.add_source(version.model.owner, version, "drop", values)
    return checks


def remove(cast, dataset, how):
    if how == "withdrawn":
        datasets.withdraw_dataset(cast.owner, dataset, "Wrong")
    elif how == "erased":
        datasets.erase_dataset(cast.admin, dataset, "Personal data")
    else:
        with writing(SYSTEM, "administer") as write:
            digests = mark_erased(write, dataset, "rows_purged", "Old")
        erase_files(*digests)


def changed(frame, rows, **values):
    frame = frame.copy()
    for name, value in values.items():
        frame.iloc[rows, frame.columns.get_loc(name)] = value
    return frame


def pull():
    """Every source, whether or not it is due, and no other work."""
    Source.objects.update(due_at=timezone.now())
    ended = run_due_work([kind for kind in job_kinds() if kind != "pull"])
    assert [(job.kind, job.state) for job in ended if job.state != "done"] == []
    assert [source.problem for source in Source.objects.exclude(problem="")] == []


def stored(version, kind="batch"):
    return Dataset.in_use(version).filter(kind=kind).order_by("pk")


def sizes(version, kind="batch"):
    return [dataset.rows for dataset in stored(version, kind)]


def held(version, kind="batch"):
    """The id of every row in the version's files in use, repeats too."""
    datasets = list(stored(version, kind))
    if not datasets:
        return []
    ids = table_of(datasets, Feed.of(version).schema).levels("loan_id")
    return sorted(ids.labels[code] for code in ids.codes)


def ids(*frames):
    return sorted(id for frame in frames for id in frame["loan_id"])
