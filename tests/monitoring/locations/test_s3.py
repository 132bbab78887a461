import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

import pytest
from botocore.config import Config
from botocore.session import Session

from monitoring.locations import s3 as location
from tenure.errors import Refused

KEYS = {"access_key": "EXAMPLEKEYID", "secret_key": "example-secret"}


@pytest.fixture(scope="module")
def endpoint(s3):
    return s3


@pytest.fixture(scope="module")
def client(endpoint):
    return Session().create_client(
        "s3",
        endpoint_url=endpoint,
        region_name="us-east-1",
        aws_access_key_id=KEYS["access_key"],
        aws_secret_access_key=KEYS["secret_key"],
        config=Config(defaults_mode="legacy"),
    )


@pytest.fixture
def bucket(client):
    name = uuid4().hex
    client.create_bucket(Bucket=name)
    return name


@pytest.fixture
def put(client, bucket):
    return lambda key, text="x\n1\n": client.put_object(Bucket=bucket, Key=key, Body=text.encode())


@pytest.fixture
def feed_with(feed_from, endpoint, bucket):
    usual = {"kind": "s3", "endpoint": endpoint, "region": "us-east-1", "bucket": bucket, "prefix": "loans", **KEYS}
    return lambda **changes: feed_from(**usual | changes)


def test_an_object_is_taken_again_only_when_it_has_changed(feed_with, put):
    feed = feed_with()
    put("loans/a.csv")
    put("loans/2026/b.csv")
    assert feed.contents() == {"a.csv": "x\n1\n", "2026/b.csv": "x\n1\n"}
    assert feed.contents() == {}
    put("loans/a.csv", "x\n2\n")
    assert feed.contents() == {"a.csv": "x\n2\n"}


def test_only_finished_files_under_the_prefix_are_taken(feed_with, put):
    for key in ("loans-private/a.csv", "loans/_temporary/a.csv", "loans/_SUCCESS", "loans/a.csv/", "loans/ok.csv"):
        put(key)
    assert list(feed_with().contents()) == ["ok.csv"]


def test_a_listing_of_several_pages_is_read_to_its_end(feed_with, put, monkeypatch):
    monkeypatch.setattr(location, "PAGE_OBJECTS", 2)
    for number in range(5):
        put(f"loans/{number}.csv")
    assert len(feed_with().contents()) == 5


def test_an_object_replaced_or_deleted_since_the_listing_waits(feed_with, put, client, bucket):
    for name in "abc":
        put(f"loans/{name}.csv")
    feed = feed_with()
    pulling = feed.each()
    next(pulling)
    put("loans/b.csv", "x\n2\n")
    client.delete_object(Bucket=bucket, Key="loans/c.csv")
    assert list(pulling) == []
    assert feed.contents() == {"b.csv": "x\n2\n"}


def test_a_missing_bucket_is_refused_by_its_code_alone(feed_with):
    with pytest.raises(Refused) as refusal:
        feed_with(bucket="absent").contents()
    assert str(refusal.value) == "The source nightly was refused by its store (NoSuchBucket). Tell an administrator."


def test_a_store_that_is_down_is_refused_without_its_address(feed_with, monkeypatch):
    monkeypatch.setattr("tenure_core.storage.s3.ATTEMPTS", 1)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(Refused, match="could not reach its store") as refusal:
            feed_with(endpoint=f"http://127.0.0.1:{unanswered.getsockname()[1]}").contents()
    assert "127.0.0.1" not in str(refusal.value)


def test_keys_may_come_from_the_environment(feed_with, put, monkeypatch):
    put("loans/a.csv")
    feed = feed_with(secret_key={"env": "LAKE_SECRET"})
    with pytest.raises(Refused, match="environment variable that is not set"):
        feed.contents()
    monkeypatch.setenv("LAKE_SECRET", KEYS["secret_key"])
    assert list(feed.contents()) == ["a.csv"]


def test_instance_metadata_is_never_asked_even_where_the_environment_invites_it(feed_with, put, monkeypatch):
    asked = []

    class StandIn(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_PUT = do_GET

    put("loans/a.csv")
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
        monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
        try:
            assert list(feed_with().contents()) == ["a.csv"]
            with pytest.raises(Refused, match="empty credential"):
                feed_with(access_key="", secret_key="").contents()
        finally:
            server.shutdown()
    assert asked == []
