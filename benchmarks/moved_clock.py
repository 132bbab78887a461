"""One moved clock for several processes. `python -m benchmarks.moved_clock ARGUMENTS` is `tenure` on that clock."""

import os
from datetime import datetime
from pathlib import Path

import time_machine

VARIABLE = "BENCHMARK_CLOCK"


class MovedClock:
    """Its file holds the seconds by which it differs from the machine's."""

    def __init__(self) -> None:
        self.file = Path(os.environ[VARIABLE])
        self.traveller = time_machine.travel(datetime.now().astimezone()).start()
        self.offset = 0.0

    def move_to(self, moment: datetime) -> None:
        draft = self.file.with_suffix(".draft")
        draft.write_text(str(moment.timestamp() - time_machine.escape_hatch.time.time()))
        draft.replace(self.file)
        self.follow()

    def follow(self, **_: object) -> None:
        if (offset := float(self.file.read_text())) != self.offset:
            self.offset = offset
            self.traveller.move_to(time_machine.escape_hatch.time.time() + offset)


if __name__ == "__main__":
    from celery.signals import task_prerun
    from django.core.signals import request_started

    from tenure_site.cli import main

    clock = MovedClock()
    clock.follow()
    task_prerun.connect(clock.follow)
    request_started.connect(clock.follow)
    main(prog_name="tenure")
