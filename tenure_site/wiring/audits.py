from typing import Any

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = []
API: list[str] = []
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    env, home = settings["env"], settings["TENURE_HOME"]
    settings["TENURE_SIGNING_KEY"] = env.str("TENURE_SIGNING_KEY", default="") or home / "signing-key.pem"
    settings["TENURE_SIGNING_CERTIFICATE"] = (
        env.str("TENURE_SIGNING_CERTIFICATE", default="") or home / "signing-certificate.pem"
    )
    settings["TENURE_SIGNING_PASSPHRASE"] = env.str("TENURE_SIGNING_PASSPHRASE", default="")
    settings["TENURE_VERIFY_HOURS"] = env.float("TENURE_VERIFY_HOURS", default=24)
