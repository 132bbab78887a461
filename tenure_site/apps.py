from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "tenure_site"

    def ready(self) -> None:
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.keys import KEYS

        from .broker import PruneBroker
        from .demo.replay import ReplayFlights
        from .secret_key import SecretKey

        JOBS.add(PruneBroker(), ReplayFlights(), order=100)
        KEYS.add(SecretKey(), order=10)
