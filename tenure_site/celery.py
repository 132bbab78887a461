import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tenure_site.settings")

app = Celery("tenure", include=["tenure_core.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
