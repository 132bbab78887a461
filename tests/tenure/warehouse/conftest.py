import os

import ibis
import psycopg
import pyarrow as pa
import pytest

from tenure.warehouse.engines import Engine, as_arrow, engine_of
from tests.support.scores import copy_to_postgres

# Spark needs Java and half a gigabyte of packages, so its tests run only when asked for.
ENGINES = ["duckdb", "postgres", *(["spark"] if os.environ.get("TENURE_TEST_SPARK") else [])]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": False,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.session.timeZone": "America/Los_Angeles",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=ENGINES)
def held(request, tmp_path):
    """Puts a frame in an engine whose own time zone is not the model's."""
    contexts = []

    def hold(frame):
        if request.param == "postgres":
            url = request.getfixturevalue("postgres").new_database()
            copy_to_postgres(url, frame)

            def run(sql):
                with psycopg.connect(url, options="-c timezone=America/Los_Angeles") as connection:
                    answer = connection.execute(sql)
                    return as_arrow([each.name for each in answer.description], answer.fetchall())

            return Engine("postgresql", "select * from scores -- all of it", run)
        if request.param == "spark":
            frame.to_parquet(path := tmp_path / f"{len(contexts)}.parquet", coerce_timestamps="us")
            rows = request.getfixturevalue("spark").read.parquet(str(path))
        else:
            backend = ibis.duckdb.connect(threads=1)
            backend.raw_sql("set timezone = 'America/Los_Angeles'")
            rows = backend.create_table("scores", pa.Table.from_pandas(frame, preserve_index=False))
        contexts.append(engine_of(rows))
        return contexts[-1].__enter__()

    yield hold
    for context in contexts:
        context.__exit__(None, None, None)
