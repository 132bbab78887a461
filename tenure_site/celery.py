import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tenure_site.settings")
# Django's checks would load every page into processes that show none.
os.environ["CELERY_SKIP_CHECKS"] = "1"

app = Celery("tenure", include=["tenure_core.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")

# By kind of worker. One takes from its queues in turn, so a backlog in one does not hold up another.
QUEUES_OF = {"light": ("urgent", "checks"), "heavy": ("heavy",), "urgent": ("urgent",)}
