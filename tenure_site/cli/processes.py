"""Commands that run Tenure."""

import os
import signal
import sys
from functools import partial

import click

from tenure_site import environment
from tenure_site.home import create_home, demo_home, forget_outside_settings, has_installation, home
from tenure_site.supervisor import LOOPBACK, Part, require_free_port, supervise

from .startup import (
    create_or_upgrade_installation,
    load_django,
    open_installation,
    outages_refused,
    prepare_upgrade,
    say_if_held,
)

port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
USUAL_WORKERS = ("light", "heavy")
JOBS_AT_A_TIME = 2
# A worker of one kind runs under a service manager, which has a limit of its own.
SECONDS_TO_FINISH_JOBS = 3600


def _claim_address(port: int) -> str:
    os.environ.setdefault("TENURE_URL", f"http://{LOOPBACK}:{port}")
    return environment.text("TENURE_URL").rstrip("/")


def _serve_afresh(port: int) -> None:
    """Becomes a new `tenure serve`, which keeps neither the memory nor the threads of what this one has computed."""
    # -P keeps the working directory off the import path, where a user's own `registry` or `monitoring` could be.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "tenure_site", "serve", f"--port={port}"])


def _offer_first_account() -> None:
    from tenure_core.services import setup_link

    if link := setup_link():
        click.echo(f"\nCreate the first account with this link, which works once:\n\n  {link}\n")


@click.command()
@port_option
def serve(port: int) -> None:
    """Run web, worker and scheduler together, on loopback."""
    require_free_port(port)
    address = _claim_address(port)
    if create_or_upgrade_installation():
        _serve_afresh(port)
    from tenure_site.worker import workers

    parts = [
        Part("web", partial(_serve_pages, LOOPBACK, port)),
        *(workers(jobs, JOBS_AT_A_TIME) for jobs in USUAL_WORKERS),
        Part("scheduler", _schedule),
    ]
    greeting = f"Tenure is running at {address}/ with its data in {home()}. Ctrl-C stops it."
    sys.exit(supervise(parts, port, partial(click.echo, greeting)))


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
        forget_outside_settings()
    _claim_address(port)
    create_or_upgrade_installation()
    from tenure_site.demo.build import USERNAMES, prepare_demo

    password = prepare_demo(click.echo)
    if no_serve:
        click.echo(f"The demo is set up in {home()}. A worker, or `tenure tick`, will run its diagnostics.")
    click.echo(f"\n  Users:    {', '.join(USERNAMES)}\n  Password: {password}\n")
    if not no_serve:
        _serve_afresh(port)


@click.command()
@port_option
@click.option("--host", default=LOOPBACK, show_default=True, help="Put a TLS proxy in front of any other.")
def web(port: int, host: str) -> None:
    """Run the web server alone."""
    _claim_address(port)
    open_installation()
    _serve_pages(host, port)


def _serve_pages(host: str, port: int) -> None:
    from tenure_site.web import serve_pages

    say_if_held()
    _offer_first_account()
    serve_pages(host, port)


@click.command()
@click.option("--jobs", type=click.Choice(["light", "heavy", "urgent"]), help="Without it, one light and one heavy.")
@click.option(
    "--concurrency", default=JOBS_AT_A_TIME, show_default=True, type=click.IntRange(1), help="Jobs at a time in each."
)
def worker(jobs: str | None, concurrency: int) -> None:
    """Run Celery workers alone. Light jobs are checks, reminders and mail; heavy ones diagnostics, drills and PDFs."""
    open_installation()
    from tenure_site.broker import uses_sql_broker
    from tenure_site.worker import work_in_celerys_pool, workers

    if jobs is None:
        sys.exit(supervise([workers(each, concurrency) for each in USUAL_WORKERS]))
    if uses_sql_broker():
        sys.exit(supervise([workers(jobs, concurrency)], patience=SECONDS_TO_FINISH_JOBS))
    work_in_celerys_pool(jobs, concurrency)


def _note_scheduler_pulse(**_: object) -> None:
    from django.db import close_old_connections

    from tenure_core.operations.pulses import note_pulse_now_and_then

    close_old_connections()
    note_pulse_now_and_then("scheduler")


def _end_at_once_when_asked(**_: object) -> None:
    """Beat's own handler raises, and Python drops an exception that lands in a finaliser. Beat has nothing to save."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))


@click.command()
def scheduler() -> None:
    """Run the scheduler alone."""
    open_installation()
    _schedule()


def _schedule() -> None:
    from celery.signals import after_task_publish, beat_init

    from tenure_site.celery import app

    after_task_publish.connect(_note_scheduler_pulse)
    beat_init.connect(_end_at_once_when_asked)
    # The schedule is two fixed entries and the database holds the rest, so beat needs no file of its own.
    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])


@click.command()
def tick() -> None:
    """Do whatever is due now, then exit."""
    open_installation()
    from tenure_core.jobs.runner import run_due_work
    from tenure_core.models import Job
    from tenure_core.operations.pulses import note_pulse
    from tenure_core.operations.tidying import tidy_now_and_then

    say_if_held()
    jobs = run_due_work()
    note_pulse("scheduler", "light", "heavy")
    tidy_now_and_then()
    unfinished = sum(job.state != Job.State.DONE for job in jobs)
    click.echo(f"Jobs done: {len(jobs) - unfinished}." + (f" Jobs that failed: {unfinished}." if unfinished else ""))
    sys.exit(1 if unfinished else 0)


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django management command."""
    is_new_home = not has_installation()
    create_home()
    load_django()
    from tenure_core.operations.upgrades import applied_steps

    only_asks = arguments[:1] == ("makemigrations",) or {"--plan", "--check"}.intersection(arguments)
    # Migrating a database that is in use is left to the person, who may be asking to go back.
    with outages_refused():
        if not only_asks and is_new_home and not applied_steps():
            create_or_upgrade_installation()
        elif not only_asks and arguments[:1] == ("migrate",):
            prepare_upgrade()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["tenure manage", *arguments])


COMMANDS = [serve, demo, web, worker, scheduler, tick, manage]
