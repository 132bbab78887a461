"""CPU seconds to drill 20 rows from the library on the demo's flights, beside one pass of the scheduled checks."""

import resource
import time

import skops.io

from benchmarks.throwaway import Site, throwaway_site
from tenure_site.demo import flights

ROWS, WEEKS = 20, 9


def cpu_seconds() -> float:
    """The model's own process counts too."""
    child = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + child.ru_utime + child.ru_stime


def measure(site: Site) -> None:
    from diagnostics.services import setups
    from fmea import library
    from fmea.drills.services import drill_worksheet
    from fmea.rows.services import add_from_library
    from fmea.status.worksheets import worksheet_status
    from fmea.worksheets.services import start_worksheet
    from monitoring.services.checks import add_proposed_checks
    from tenure_core.uploads import Upload

    trained = flights.flight_delay()
    roles = {"target": "late", "prediction": "risk", "time": "departure", "id": "flight_id", "group": ["origin"]}
    version = site.monitored("Flights", trained.reference, {"batch_days": 7}, zone=flights.ZONE, **roles)
    skops.io.dump(trained.model, file := site.folder / "flights.skops")
    setups.attach_model(site.admin, version, Upload(file, file.name))
    setups.change_setup(site.admin, version, {"threshold": 0.3})
    for week in list(flights.by_week(trained.later).values())[:WEEKS]:
        site.send(version, week)
    add_proposed_checks(site.admin, version)
    began = cpu_seconds()
    site.work()
    checking = cpu_seconds() - began

    worksheet = start_worksheet(site.admin, version)
    offers = [offer for offer in library.offered(worksheet) if offer.fits and offer.entry.fault][:ROWS]
    columns = {offer.entry.key: offer.columns[0] for offer in offers if offer.columns}
    add_from_library(site.admin, worksheet, [offer.entry.key for offer in offers], columns)
    drill_worksheet(site.admin, worksheet)
    began, clock = cpu_seconds(), time.monotonic()
    site.work()
    drilling, waited = cpu_seconds() - began, time.monotonic() - clock

    for row in worksheet_status(worksheet).rows:
        assert row.drill, row.undrilled
        report = row.drill.report
        print(
            f"{report.rating:2} {report.detection.share:>6} {row.fault}. {report.remedy.text if report.remedy else ''}"
        )
    print(f"{len(offers)} rows: {drilling:.0f} CPU seconds, and {waited:.0f} by the clock.")
    print(f"That is {drilling / checking:.0f} times the {checking:.1f} s that the checks take for {WEEKS} real weeks.")


if __name__ == "__main__":
    with throwaway_site() as site:
        measure(site)
