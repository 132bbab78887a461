from typing import Any

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = []
API: list[str] = []
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    from django.urls import reverse_lazy

    env, home = settings["env"], settings["TENURE_HOME"]
    settings["TENURE_SIGNING_KEY"] = env.str("TENURE_SIGNING_KEY", default="") or home / "signing-key.pem"
    settings["TENURE_SIGNING_CERTIFICATE"] = (
        env.str("TENURE_SIGNING_CERTIFICATE", default="") or home / "signing-certificate.pem"
    )
    settings["TENURE_SIGNING_PASSPHRASE"] = env.str("TENURE_SIGNING_PASSPHRASE", default="")
    settings["TENURE_VERIFY_HOURS"] = env.float("TENURE_VERIFY_HOURS", default=24)

    hooks = settings["TENURE_HOOKS"]
    hooks["jobs"] += ["audits.dossier.issuing.IssueDossier", "audits.verification.VerifyLedger"]
    hooks["keys"].append("audits.seal.signing_key")
    hooks.setdefault("troubles", []).append("audits.verification.ledger_troubles")

    everyone, administration = (group["items"] for group in settings["UNFOLD"]["SIDEBAR"]["navigation"])
    everyone.insert(-1, {"title": "Dossiers", "icon": "verified", "link": reverse_lazy("audits:dossiers")})
    administration[-2:-2] = [
        {"title": title, "icon": icon, "link": reverse_lazy(name), "permission": "tenure_core.shell.is_administrator"}
        for title, icon, name in (
            ("Checklists", "fact_check", "audits:checklists"),
            ("Dossier settings", "approval", "audits:dossier-settings"),
        )
    ]
