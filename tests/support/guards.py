"""Short ways to a guard, for tests of the app."""

from guards import services
from tests.support.cast import MARKUP, PASSWORD


def approve(cast, record):
    return services.approve_guard(cast.approver, record, PASSWORD)


def guarded(cast, version, **limits):
    return approve(cast, services.adjust_guard(cast.owner, services.fit_guard(cast.owner, version), limits))


def furnish(cast, version):
    wording = {"missing": MARKUP, "names": {"income": MARKUP}}
    first = approve(cast, services.adjust_guard(cast.owner, services.fit_guard(cast.owner, version), wording=wording))
    services.adjust_guard(cast.owner, first, wording={"outlier": MARKUP}, reason=MARKUP)
