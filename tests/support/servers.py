"""Real servers that tests start for themselves, on spare loopback ports."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from email import message_from_bytes, policy
from itertools import count
from pathlib import Path

import psycopg
import pytest
from aiosmtpd.controller import Controller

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


class Postgres:
    def __init__(self, port):
        self.url = f"postgresql://tenure@{HOST}:{port}"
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
def postgres_server(port):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(program("initdb", folders=debian)).resolve()
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        account = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        create = [initdb, "-D", folder, "-U", "tenure", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, **account)
        serve = [initdb.with_name("postgres"), "-D", folder, "-h", HOST, "-p", str(port), "-k", "", "-F"]
        with subprocess.Popen(serve, stderr=subprocess.DEVNULL, **account) as process:
            try:
                server = Postgres(port)
                wait_until(server.answers, "PostgreSQL")
                yield server
            finally:
                process.send_signal(signal.SIGINT)


@contextmanager
def redis_server(folder):
    port = spare_port()
    command = [program("redis-server"), "--bind", HOST, "--port", str(port), "--save", "", "--dir", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_listening(port), "Redis")
            yield f"redis://{HOST}:{port}/0"
        finally:
            process.terminate()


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
