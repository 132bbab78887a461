"""Real servers that tests start for themselves, on spare loopback ports."""

import logging
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import psycopg
import pytest
from aiosmtpd.controller import Controller

from tenure_core.storage.s3 import s3_client

HOST = "127.0.0.1"


def spare_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def program(*names, folders=()):
    """Where a program is installed. The test is skipped if it is not."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")


def wait_until(condition, what, seconds=180):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.2)
    return answer


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Process:
    """A program in a process group of its own, which can be killed whole and started again."""

    def __init__(self, command, **options):
        self.command, self.options, self.popen = command, options, None

    def start(self):
        self.popen = subprocess.Popen(self.command, process_group=0, stdin=subprocess.DEVNULL, **self.options)
        return self

    @property
    def has_ended(self):
        return self.popen.poll() is not None

    def children(self):
        listed = subprocess.run(["pgrep", "-P", str(self.popen.pid)], capture_output=True, text=True, check=False)
        return [int(pid) for pid in listed.stdout.split()]

    def kill(self):
        # PostgreSQL puts each of its children in a group of its own.
        for pid in [-self.popen.pid, *([] if self.has_ended else self.children())]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.popen.wait()


class Postgres:
    def __init__(self, port, process):
        self.url, self.process = f"postgresql://tenure@{HOST}:{port}", process
        self.numbers = count()

    def answers(self):
        try:
            psycopg.connect(f"{self.url}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        name = f"database_{next(self.numbers)}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"


@contextmanager
def postgres_server(port, within=None):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(program("initdb", folders=debian)).resolve()
    with tempfile.TemporaryDirectory(dir=within) as folder:
        # PostgreSQL refuses to run as root.
        account = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        create = [initdb, "-D", folder, "-U", "tenure", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, **account)
        serve = [initdb.with_name("postgres"), "-D", folder, "-h", HOST, "-p", str(port), "-k", "", "-F"]
        server = Postgres(port, Process(serve, stderr=subprocess.DEVNULL, **account).start())
        try:
            wait_until(server.answers, "PostgreSQL")
            yield server
        finally:
            server.process.popen.send_signal(signal.SIGINT)
            server.process.popen.wait()


@contextmanager
def redis_server(folder):
    port = spare_port()
    command = [program("redis-server"), "--bind", HOST, "--port", str(port), "--save", "", "--dir", folder]
    process = Process(command, stdout=subprocess.DEVNULL).start()
    try:
        wait_until(lambda: is_listening(port), "Redis")
        yield SimpleNamespace(url=f"redis://{HOST}:{port}/0", process=process)
    finally:
        process.kill()


@contextmanager
def s3_server():
    """The address of a store that takes any key."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", HOST)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server = ThreadedMotoServer(HOST, 0, verbose=False)
        server.start()
        try:
            yield f"http://{HOST}:{server.get_host_and_port()[1]}"
        finally:
            server.stop()


def new_bucket(endpoint):
    """As the setting TENURE_BUCKET holds it."""
    name, keys = uuid4().hex, {"region": "us-east-1", "access_key": "EXAMPLEKEYID", "secret_key": "example-secret"}
    s3_client(endpoint, **keys).create_bucket(Bucket=name)
    return {"url": f"{endpoint}/{name}/tenure", **keys}


class Mailbox:
    """An SMTP server that keeps what it is sent."""

    def __init__(self):
        self.port = spare_port()
        self.url = f"smtp://{HOST}:{self.port}"
        self.messages = []
        self.refusing = False
        # The answer that each of these addresses gets.
        self.refused = {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refused.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try again later"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def subjects(self, to=None):
        return [str(message["Subject"]) for message in self.messages if to in (None, message["To"])]


@contextmanager
def smtp_server():
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname=HOST, port=mailbox.port, server_hostname="localhost")
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
