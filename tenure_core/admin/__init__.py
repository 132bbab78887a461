import django.contrib.auth.admin
import knox.admin
from django.contrib import admin

from . import people

__all__ = ["people"]

# Their stock pages would write around the ledger, and Tenure's roles take the place of groups.
admin.site.unregister([django.contrib.auth.models.Group, knox.models.AuthToken])
