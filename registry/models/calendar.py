from django.db import models

from tenure_core.models import User


class CalendarFeed(models.Model):
    user = models.OneToOneField(User, models.PROTECT, related_name="+")
    # The address is this signed with the installation's key, so a copy of the database alone does not give it.
    nonce = models.CharField(max_length=32, unique=True)
