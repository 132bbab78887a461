"""What a dossier costs: its time with ten times the history, and its size beside other models' entries."""

import io
import sys
import time
from datetime import timedelta
from types import SimpleNamespace
from typing import Any

import time_machine
from pypdf import PdfReader

from benchmarks.throwaway import PASSWORD, throwaway_site

MOST_RATIO = 12
OTHER_MODELS = 100
OTHER_ENTRIES = 100_000
MOST_GROWTH_BYTES = 20_000
SENTENCE = "The desk compared a sample of cases with the source system, and recorded what it found. "


def live_a_year(admin: Any, version: Any, checks: list[Any], clock: Any) -> None:
    """Weekly results, and each month a change of record and a finding; two reviews; and an audit."""
    from django.utils import timezone

    from audits.auditing import services as audits
    from audits.auditing.signing import sign_audit
    from monitoring.services.runs import enter_value
    from registry.findings import services as findings
    from registry.inventory import services as inventory
    from registry.reviews import services as decisions

    for week in range(52):
        clock.shift(timedelta(weeks=1))
        today = timezone.localdate()
        for check in checks:
            enter_value(admin, check, 0.7 + week / 1000, today)
        if week % 4 == 0:
            inventory.change_model(admin, version.model, {"limitations": f"As known on {today}."})
            finding = findings.open_finding(admin, version, {"title": f"Gap of {today}", "due_on": today})
            for _ in range(3):
                findings.comment_on_finding(admin, finding, SENTENCE * 2)
            findings.close_finding(admin, finding, SENTENCE, SENTENCE)
        if week % 26 == 0:
            review = {"outcome": "carry_on", "reason": SENTENCE, "completes_review": True, "problem": "exists"}
            decisions.decide(admin, version, review, PASSWORD)
    audit = audits.start_audit(admin, version)
    for answer in audit.answers.all():
        audits.answer_question(admin, answer, {"answer": "met", "notes": SENTENCE})
    sign_audit(admin, audits.change_audit(admin, audit, {"conclusion": SENTENCE}), "passed", PASSWORD)


def issued(model: Any) -> SimpleNamespace:
    from audits.dossier.services import issue_dossier
    from tenure_core import files
    from tenure_core.models import SYSTEM, Entry

    started = time.process_time()
    dossier = issue_dossier(SYSTEM, model)
    seconds = time.process_time() - started
    pdf = files.path(dossier.file).read_bytes()
    entries = Entry.objects.filter(subject_id=model.pk).count()
    return SimpleNamespace(seconds=seconds, pages=len(PdfReader(io.BytesIO(pdf)).pages), entries=entries, size=len(pdf))


def growth_beside_others(admin: Any, model: Any) -> int:
    """In bytes. The other entries are real ones, so the ledger still verifies."""
    from registry.inventory.services import register_model
    from tenure_core.ledger.verify import verify_ledger
    from tenure_core.ledger.write import writing

    before = issued(model)
    others = [register_model(admin, {"name": f"Other {number}"}) for number in range(OTHER_MODELS)]
    for _ in range(OTHER_ENTRIES // OTHER_MODELS):
        with writing(admin, "administer") as write:
            for other in others:
                write.note(other, "reviewed")
    after = issued(model)
    assert verify_ledger() == []
    print(f"{before.size:,} bytes, and {after.size:,} after {OTHER_ENTRIES:,} entries of {OTHER_MODELS} other models")
    return after.size - before.size


def measure(admin: Any, clock: Any) -> tuple[float, int]:
    from monitoring.services.checks import add_check
    from registry.inventory.services import register_model

    model = register_model(admin, {"name": "Benchmark model"}, stage="validation")
    limits = {"least": 0.5, "every_days": 7}
    checks = [add_check(admin, model.leading, "typed_metric", {"metric": name} | limits) for name in ("AUC", "Recall")]
    # The first dossier pays for imports and fonts, which would flatter the ratio.
    issued(model)
    from tenure import charts  # noqa: F401

    timings = []
    for years in (1, 9):
        for _ in range(years):
            live_a_year(admin, model.leading, checks, clock)
        timings.append(each := issued(model))
        print(f"{each.entries:,} ledger entries, {each.pages} pages: {each.seconds:.1f} CPU seconds", flush=True)
    return timings[1].seconds / timings[0].seconds, growth_beside_others(admin, model)


if __name__ == "__main__":
    with time_machine.travel(time.time()) as traveller, throwaway_site() as site:
        ratio, growth = measure(site.admin, traveller)
    print(f"Ten times the history takes {ratio:.1f} times as long. The limit is {MOST_RATIO}.")
    print(f"Other models add {growth:,} bytes. The limit is {MOST_GROWTH_BYTES:,}.")
    sys.exit(ratio > MOST_RATIO or growth > MOST_GROWTH_BYTES)
