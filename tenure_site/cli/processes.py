"""Commands that run Tenure."""

import os
import signal
import sys

import click

from tenure_site.home import KEY_FILE, OUTSIDE_SETTINGS, create_home, demo_home, home
from tenure_site.supervisor import LOOPBACK, require_free_port, supervise

from .startup import create_or_upgrade_installation, load_django, open_installation

port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
# Room for the other fields of a form that carries a file of the greatest size.
FORM_BYTES = 1024**2


def _claim_address(port: int) -> str:
    return os.environ.setdefault("TENURE_URL", f"http://{LOOPBACK}:{port}").rstrip("/")


def _greet(address: str) -> None:
    from tenure_core.services import setup_link

    click.echo(f"Tenure is running at {address}/ with its data in {home()}. Ctrl-C stops it.")
    if link := setup_link():
        click.echo(f"\nCreate the first account with this link, which works once:\n\n  {link}\n")


@click.command()
@port_option
def serve(port: int) -> None:
    """Run web, worker and scheduler together, on loopback."""
    require_free_port(port)
    address = _claim_address(port)
    create_or_upgrade_installation()
    sys.exit(supervise(port, lambda: _greet(address)))


@click.command()
@port_option
@click.option("--no-serve", is_flag=True, help="Only set up the examples.")
def demo(port: int, no_serve: bool) -> None:
    """Run Tenure with worked examples, in a folder of its own unless TENURE_HOME is set."""
    if not no_serve:
        require_free_port(port)
    if not os.environ.get("TENURE_HOME"):
        os.environ["TENURE_HOME"] = str(demo_home())
        # These belong to some other application, or to the real installation.
        for name in OUTSIDE_SETTINGS:
            os.environ.pop(name, None)
    address = _claim_address(port)
    create_or_upgrade_installation()
    from tenure_site.demo.build import USERNAMES, prepare_demo

    password = prepare_demo(click.echo)

    def greet() -> None:
        if no_serve:
            click.echo(f"The demo is set up in {home()}. A worker, or `tenure tick`, will run its diagnostics.")
        else:
            _greet(address)
        click.echo(f"\n  Users:    {', '.join(USERNAMES)}\n  Password: {password}\n")

    if no_serve:
        greet()
    else:
        sys.exit(supervise(port, greet))


@click.command()
@port_option
@click.option("--host", default=LOOPBACK, show_default=True, help="Put a TLS proxy in front of any other.")
def web(port: int, host: str) -> None:
    """Run the web server alone."""
    _claim_address(port)
    open_installation()
    import waitress
    from django.core.wsgi import get_wsgi_application
    from django.urls import resolve

    from tenure.errors import Refused
    from tenure.tables import MAX_FILE_BYTES

    application = get_wsgi_application()
    # Loads every view now, so that the first visitor does not wait for it.
    resolve("/")
    try:
        waitress.serve(application, host=host, port=port, threads=8, max_request_body_size=MAX_FILE_BYTES + FORM_BYTES)
    except OSError as error:
        raise Refused(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


@click.command()
@click.option("--concurrency", default=2, show_default=True, type=click.IntRange(1), help="Jobs at a time.")
def worker(concurrency: int) -> None:
    """Run a Celery worker alone."""
    open_installation()
    from tenure_site.celery import app

    app.start(
        [
            "--quiet",
            "worker",
            f"--concurrency={concurrency}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


def _end_at_once_when_asked(**_: object) -> None:
    """Beat's own handler raises, and Python drops an exception that lands in a finaliser. Beat has nothing to save."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))


@click.command()
def scheduler() -> None:
    """Run the scheduler alone."""
    open_installation()
    from celery.signals import beat_init

    from tenure_site.celery import app

    beat_init.connect(_end_at_once_when_asked)
    # The schedule is one entry and the database holds the rest, so beat needs no file of its own.
    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])


@click.command()
def tick() -> None:
    """Do whatever is due now, then exit."""
    open_installation()
    from tenure_core.jobs.runner import run_due_work
    from tenure_core.models import Job

    jobs = run_due_work()
    unfinished = sum(job.state != Job.State.DONE for job in jobs)
    click.echo(f"Jobs done: {len(jobs) - unfinished}." + (f" Jobs that failed: {unfinished}." if unfinished else ""))
    sys.exit(1 if unfinished else 0)


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django management command."""
    # Migrating a folder that is in use is left to the person, who may be asking to see the plan or to go back.
    if (home() / KEY_FILE).exists() or arguments[:1] == ("makemigrations",):
        create_home()
        load_django()
    else:
        create_or_upgrade_installation()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["tenure manage", *arguments])


COMMANDS = [serve, demo, web, worker, scheduler, tick, manage]
