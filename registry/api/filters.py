from typing import Any

import django_filters
from django.db.models import QuerySet

from registry.models import Version
from tenure_core.api.filters import RecordFilters, by_text

from .fields import VERSION_NAME, find_version


class VersionFilters(RecordFilters):
    """Adds `version` to every list of records that belong to one."""

    def common_filters(self, record_type: Any) -> dict[str, django_filters.Filter]:
        filters, path = super().common_filters(record_type), record_type.subject_path or ""
        if not path.endswith("version__model"):
            return filters

        def of_version(records: QuerySet[Any], name: str) -> QuerySet[Any]:
            version = find_version(Version.objects.all(), name)
            return records.filter(**{path.removesuffix("__model"): version}) if version else records.none()

        return filters | {"version": by_text(of_version, VERSION_NAME)}
