"""Run it as `python -m benchmarks.features`, which has `--help`."""

import argparse
import sys
import time

from benchmarks.features.meter import Meter, Wait, cpu_seconds
from benchmarks.throwaway import throwaway_installation

PARTS = ["routes", "columns", "sheets", "client", "commands", "idle"]


def measure(options: argparse.Namespace) -> Meter:
    meter = Meter(options.only)
    before = cpu_seconds()
    with throwaway_installation() as folder:
        meter.record("Command: set up an installation", Wait.JOB, cpu_seconds() - before)
        from benchmarks.features import client, commands, files, idle, routes
        from benchmarks.features.world import World
        from benchmarks.life import warm_up

        parts = {
            "routes": routes.time_routes,
            "columns": files.time_columns,
            "sheets": files.time_sheets,
            "client": client.time_client,
            "commands": commands.time_commands,
            "idle": idle.weigh_idle,
        }
        world = World(folder)
        warm_up()
        routes.time_ordinary_pages(world, meter)
        for meter.size in ("small",) if options.small else ("small", "large"):
            if meter.size == "large":
                world.grow()
            for name in options.part or PARTS:
                print(f"{meter.size} {name}, after {cpu_seconds():.0f} CPU seconds", file=sys.stderr, flush=True)
                parts[name](world, meter)
                world.work()
    return meter


parser = argparse.ArgumentParser("python -m benchmarks.features", description="Time every feature, worst first.")
parser.add_argument("--part", action="append", choices=PARTS, help="Run only this part. Repeatable.")
parser.add_argument("--only", default="", metavar="REGEX", help="Of routes and commands, only the rows that match.")
parser.add_argument("--small", action="store_true", help="Leave out the large inputs.")
parser.add_argument("--rows", type=int, default=40, help="How many to print.")
options = parser.parse_args()
began = time.monotonic()
measure(options).report(options.rows)
print(f"It took {cpu_seconds():.0f} CPU seconds, and {time.monotonic() - began:.0f} by the clock.")
