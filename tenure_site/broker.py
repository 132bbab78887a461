"""Care that the default broker, an SQLite file, needs."""

from collections.abc import Iterable
from datetime import datetime

from django.conf import settings

from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease


def uses_sql_broker() -> bool:
    return settings.CELERY_BROKER_URL.startswith("sqla+")


def create_broker_tables() -> None:
    """Worker and scheduler would race to create them."""
    from .celery import app

    if uses_sql_broker():
        with app.connection_for_write() as connection:
            connection.default_channel.queue_declare(app.conf.task_default_queue)


class PruneBroker(JobKind):
    """The transport only hides the messages that it has delivered, and never deletes them."""

    name = "prune-broker"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(0, f"{now:%Y-%m-%dT%H}")] if uses_sql_broker() else []

    def run(self, target: int, lease: Lease) -> None:
        from .celery import app

        with app.connection_for_write() as connection:
            channel = connection.default_channel
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()
