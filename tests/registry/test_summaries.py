"""The dashboard counts from summaries. They must always say what the items themselves do."""

import random

from django.utils import timezone

from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import start_worksheet
from registry.hooks import due_items, top_risks
from registry.inventory.queries import models_in_use
from registry.inventory.services import register_model
from registry.work import summaries
from registry.work.cadence import horizon
from tests.support import governance


def test_summaries_follow_every_change_and_the_calendar(cast, clock):
    chance = random.Random(0)
    models = [register_model(cast.owner, {"name": f"Model {n}"}, stage="validation") for n in range(5)]
    worksheets = {model: start_worksheet(cast.owner, model.leading) for model in models}
    for step in range(40):
        model = chance.choice(models)
        if step in (20, 30):
            governance.retire(cast, model)
            models.remove(model)
        elif step % 3 == 0:
            governance.raise_finding(cast, model.leading, due_on=governance.in_days(chance.randrange(60)))
        elif step % 3 == 1:
            ratings = {name: chance.randint(1, 10) for name in ("severity", "occurrence", "detection")}
            add_failure_mode(cast.owner, worksheets[model], {"failure_mode": f"Mode {step}", **ratings})
        else:
            clock(days=chance.choice([0, 9]))
        summaries.bring_up_to_date()
        due = due_items(models_in_use(), horizon(timezone.localdate()))
        summed_up = summaries.earliest(summaries.due_among(models_in_use(), horizon(timezone.localdate())), 100)
        assert sorted((each.due_on, each.key) for each in summed_up) == sorted((each.due_on, each.key) for each in due)
        risks = top_risks(models_in_use(), 2)
        assert [risk.rank for risk in summaries.worst_risks(models_in_use(), 2)] == [risk.rank for risk in risks]
    assert due and risks
