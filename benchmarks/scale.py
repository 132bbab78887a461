"""Pages and lists with 5,000 models against 50, on PostgreSQL: `python -m benchmarks.scale [MODELS]`.

Each model is live, with an audit, an agreement, an open finding, a dependency, 10 FMEA rows and 200 runs. The two
installations are asked in turn, and the median of each one's answers is compared.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

FEW, TEAMS, RUNS_EACH, ROWS_EACH, REPEATS = 50, 20, 200, 10, 9


def build(models: int) -> None:
    from django.db import connection

    from fmea.controls.services import add_control
    from fmea.rows.services import add_failure_mode
    from fmea.worksheets.services import approve_worksheet, start_worksheet
    from monitoring.models import MonthlyReport, Run
    from registry.dependencies.services import add_dependency
    from tenure_core.models import Entry, Job
    from tenure_core.services import add_team
    from tests.support import governance
    from tests.support.cast import PASSWORD, new_cast, new_model, work
    from tests.support.crowd import STRIDE, copy_rows, multiply
    from tests.support.portfolio import loans, send, start_monitoring

    cast = new_cast()
    version = (model := new_model(cast)).leading
    for number in range(TEAMS - 2):
        add_team(cast.admin, {"name": f"Team {number}"})
    [check] = start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work()
    governance.sign_audit(cast, version)
    worksheet = start_worksheet(cast.owner, version)
    for number in range(ROWS_EACH):
        ratings = {"severity": 1 + number, "occurrence": 2, "detection": 3}
        action = {"action": "Mend it", "action_due_on": governance.in_days(40 * number)} if number < 3 else {}
        row = add_failure_mode(cast.owner, worksheet, {"failure_mode": f"Mode {number}", **ratings, **action})
    add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Stop."})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    governance.agree(cast, model)
    governance.go_live(cast, version)
    governance.raise_finding(cast, version)
    add_dependency(cast.owner, model, {"source": "Warehouse"})
    Run.objects.update(pdf=Run.objects.get().result_file)
    MonthlyReport.objects.update(due_at=None)

    earlier = {
        "id": "id + n",
        "period_key": "'month:' || (DATE '2024-12-01' - n)",
        "starts_at": "starts_at - n * INTERVAL '1 day'",
    }
    copy_rows(Run, 1, RUNS_EACH - 1, earlier)
    entries = {"sequence": f"(SELECT max(sequence) FROM {Entry._meta.db_table}) + n", "record_id": "record_id + n"}
    copy_rows(Entry, 1, RUNS_EACH - 1, entries, "record_type = 'monitoring.run'")
    with connection.cursor() as cursor:
        cursor.execute("UPDATE tenure_core_head SET sequence = (SELECT max(sequence) FROM tenure_core_entry)")
    multiply(
        1,
        models - 1,
        PredictiveModel={
            "team_id": f"1 + n % {TEAMS}",
            "tier": "(ARRAY['low', 'medium', 'high'])[1 + n % 3]",
            "next_review_on": "CURRENT_DATE - 20 + n * 37 % 385",
            "tags": "'tag ' || n % 30",
        },
        Version={"health": "CASE WHEN n % 20 = 7 THEN 'fail' WHEN n % 10 = 3 THEN 'warn' ELSE health END"},
        Finding={"due_on": "CURRENT_DATE - 20 + n * 13 % 110"},
        Dependency={
            "source": "CASE WHEN n % 5 > 0 THEN '' ELSE source END",
            "upstream_id": f"CASE WHEN n % 5 > 0 THEN model_id + (n - 1) * {STRIDE} END",
        },
        Entry={"body": "''"},
    )
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
        # What a running installation's worker, and then the database's own upkeep, would have done by now.
        Job.objects.filter(kind="reminders").delete()
        work()
        cursor.execute("VACUUM ANALYZE")


def subjects() -> dict[str, Callable[[], object]]:
    from django.test import Client

    from registry.inventory.services import change_model
    from registry.models import PredictiveModel
    from tenure_core.jobs.runner import tick
    from tenure_core.models import User
    from tenure_site.urls import router

    def getter(username: str, address: str) -> Callable[[], None]:
        client = Client(headers={"host": "localhost"})
        client.force_login(User.objects.get(username=username))

        def get() -> None:
            assert (status := client.get(address).status_code) == 200, (address, status)

        return get

    def after_a_change() -> None:
        model = PredictiveModel.objects.order_by("pk").first()
        change_model(model.owner, model, {"purpose": str(time.time())}, reason="Timing")
        dashboard()

    dashboard = getter("admin", "/")
    lists = [
        prefix
        for prefix, viewset, _ in router.registry
        if hasattr(viewset, "list") and prefix not in ("history", "ledger")
    ]
    return {
        "tick with nothing due": tick,
        "dashboard": dashboard,
        "dashboard of one team": getter("owner", "/"),
        "inventory": getter("admin", "/registry/predictivemodel/"),
        "model page": getter("admin", "/models/loan-default/v1/"),
        "due items": getter("admin", "/due/"),
        **{f"my work, as {name}": getter(name, "/work/") for name in ("owner", "approver", "admin")},
        "api/due, mine": getter("owner", f"/api/v1/due/?mine=true&page_size={FEW}"),
        # Both installations can fill a page of this size.
        **{f"api/{prefix}": getter("admin", f"/api/v1/{prefix}/?page_size={FEW}") for prefix in lists},
        "a change, then the dashboard": after_a_change,
    }


def serve(models: int) -> None:
    """Answers each name on standard input with the seconds that it took."""
    from tenure_site.cli.startup import create_or_upgrade_installation

    create_or_upgrade_installation()
    from tenure_core.models import User

    if not User.objects.exists():
        build(models)
    timed = subjects()
    print(json.dumps(list(timed)), flush=True)
    for name in sys.stdin:
        began = time.perf_counter()
        timed[name.strip()]()
        print(time.perf_counter() - began, flush=True)


def compare(installations: list[subprocess.Popen[str]]) -> None:
    def ask(installation: subprocess.Popen[str], name: str) -> float:
        print(name, file=installation.stdin, flush=True)
        return float(installation.stdout.readline())

    names, _ = (json.loads(each.stdout.readline()) for each in installations)
    for name in names:
        turns = [[ask(each, name) for each in installations] for _ in range(REPEATS + 1)][1:]
        few, many = map(statistics.median, zip(*turns, strict=True))
        print(f"{name:32} {many / few:5.2f} times  ({few * 1000:.0f} ms and {many * 1000:.0f} ms)", flush=True)


def started(models: int, folder: Path, database: str) -> subprocess.Popen[str]:
    environment = os.environ | {"TENURE_HOME": str(folder / str(models)), "DATABASE_URL": database}
    command = [sys.executable, "-c", f"from benchmarks.scale import serve; serve({models})"]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


if __name__ == "__main__":
    from tests.support.servers import postgres_server, spare_port

    with tempfile.TemporaryDirectory() as folder, postgres_server(spare_port()) as postgres:
        few, many = (
            started(models, Path(folder), postgres.new_database()) for models in (FEW, int([*sys.argv, 5000][1]))
        )
        with few, many:
            compare([few, many])
