"""The `tenure` command as tenure-client installs it: whatever needs no database."""

from typing import Any

import click

from tenure.commands.check import check
from tenure.commands.diagnose import diagnose
from tenure.commands.gate import gate_command
from tenure.commands.send import send
from tenure.commands.verify import verify
from tenure.errors import Refused

# The extra of tenure-client that brings each library.
EXTRAS = {
    **dict.fromkeys(("weasyprint", "matplotlib"), "pdf"),
    **dict.fromkeys(("pyhanko", "pyhanko_certvalidator", "asn1crypto", "cryptography"), "verify"),
    "onnxruntime": "onnx",
}


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise Refusal(str(refusal)) from None


class ClientCommands(Commands):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if extra := EXTRAS.get(str(error.name).partition(".")[0]):
                raise Refusal(f"This needs {error.name}. Install tenure-client[{extra}].") from None
            raise


@click.group(cls=ClientCommands, commands=[check, diagnose, gate_command(), send, verify])
@click.version_option(package_name="tenure-client")
def main() -> None:
    """Check data, diagnose models, verify dossiers, send data to a server, and ask if a version may be deployed."""
