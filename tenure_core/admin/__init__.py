import django.contrib.auth.admin
from django.contrib import admin

from . import access_log, people

__all__ = ["access_log", "people"]

# Its stock page would write around the ledger, and Tenure's roles take the place of groups.
admin.site.unregister(django.contrib.auth.models.Group)
