"""The command line, with each command's start."""

import os
import subprocess
import sys

from audits.dossier.seal import certificate
from benchmarks.features import inputs
from benchmarks.features.meter import Meter, Wait
from benchmarks.features.world import World
from tenure.sealing.keys import pem_of
from tests.support.portfolio import loans

ROLES = " ".join(f"--{role} {column}" for role, column in inputs.ROLES.items())
# `restore` and `verify` take what the commands before them made.
COMMANDS = [
    (Wait.LOOK, "--help"),
    (Wait.LOOK, "gate loan-default 1"),
    (Wait.LOOK, "gate loan-default 1 --url {address}"),
    (Wait.STEP, "send loan-default/1 loans.csv --no-wait --url {address}"),
    (Wait.STEP, "check reference.csv batch.csv {roles}"),
    (Wait.JOB, "diagnose reference.csv {roles}"),
    (Wait.STEP, "import models models.csv --dry-run"),
    (Wait.STEP, "export models --out models.xlsx"),
    (Wait.STEP, "export fmea --model loan-default/1 --out fmea.xlsx"),
    (Wait.JOB, "export fmea --model loan-default/1 --out fmea.pdf"),
    (Wait.JOB, "report loan-default --out model.pdf"),
    (Wait.JOB, "report --inventory --out inventory.pdf"),
    (Wait.STEP, "verify model.pdf --trust certificate.pem"),
    (Wait.JOB, "verify --ledger"),
    (Wait.JOB, "backup backup.tar keys.tar"),
    (Wait.JOB, "restore backup.tar keys.tar"),
]
# A gate that is shut, or a check that fails, is an answer too.
ANSWERS = (0, 1)


def time_commands(world: World, meter: Meter) -> None:
    scale = inputs.SCALES[meter.size]
    folder = world.folder / f"commands-{meter.size}"
    folder.mkdir()
    inputs.saved(inputs.claims(scale.rows, "2025-01"), folder / "reference.csv")
    inputs.saved(inputs.claims(scale.rows, "2025-02"), folder / "batch.csv")
    inputs.saved(inputs.inventory(scale.models, "Listed"), folder / "models.csv")
    inputs.saved(loans("2025-08", scale.rows), folder / "loans.csv")
    (folder / "certificate.pem").write_bytes(pem_of(certificate()))
    for wait, command in COMMANDS:
        label = f"Command: {command.replace('{roles}', '').replace(' {address}', '').strip()}"
        if not meter.wants(label):
            continue
        environment = dict(os.environ)
        if "--url" in command:
            environment["TENURE_TOKEN"] = world.token
        if command.startswith("restore"):
            environment["TENURE_HOME"] = str(folder / "restored")
        arguments = [sys.executable, "-m", "tenure_site", *command.format(address=world.address, roles=ROLES).split()]
        with meter.timed(label, wait):
            ended = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
        assert ended.returncode in ANSWERS and "Traceback" not in ended.stderr, f"{command}: {ended.stderr}"
