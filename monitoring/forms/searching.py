"""Finding one file or result among those of years."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from monitoring.models import Dataset, Run
from monitoring.placements import Placements
from tenure.period_labels import Label, Span, read_label
from tenure.results import WORST_FIRST
from tenure_core import clock


class Finder(forms.Form):
    find = forms.CharField(required=False, max_length=255)

    def __init__(self, query: Any) -> None:
        super().__init__(query)
        self.is_valid()
        self.words: str = self.cleaned_data.get("find", "")
        self.chosen: str = self.cleaned_data.get("only", "")

    @property
    def is_used(self) -> bool:
        return bool(self.words or self.chosen)

    @property
    def span(self) -> Span | None:
        label = read_label(self.words)
        return next(label.spans_begun_by(clock.today()), None) if isinstance(label, Label) else None


class FileFinder(Finder):
    hint = "Name or period"
    only = forms.ChoiceField(label="Holds", required=False, choices=[("", "Any kind"), *Dataset.Kind.choices])

    def among(self, files: QuerySet[Dataset], placements: Placements) -> QuerySet[Dataset]:
        found = Q(name__icontains=self.words) | Q(covers__icontains=self.words)
        if span := self.span:
            found |= Q(first_at__date__lte=span.last_day, last_at__date__gte=span.first_day)
            found |= Q(kind__in=Dataset.ADDITIONS, created_at__date__range=(span.first_day, span.last_day))
            found |= Q(pk__in=placements.during(span))
        return files.filter(found, kind=self.chosen) if self.chosen else files.filter(found)


class RunFinder(Finder):
    hint = "Period"
    only = forms.ChoiceField(
        label="Verdict", required=False, choices=[("", "Any verdict"), *((each, each.title()) for each in WORST_FIRST)]
    )

    def among(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        found = Q(period_label__icontains=self.words)
        if span := self.span:
            found |= Q(starts_at__date__range=(span.first_day, span.last_day))
        return runs.filter(found, verdict=self.chosen) if self.chosen else runs.filter(found)
