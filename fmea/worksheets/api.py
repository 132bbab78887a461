from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from rest_framework import serializers

from fmea import library
from fmea.drills.api import DrillSerializer, TrialsSerializer
from fmea.drills.services import drill_worksheet
from fmea.exporting.files import KINDS, download
from fmea.importing.pasting import Pasted, read_pasted
from fmea.importing.services import worksheet_importer
from fmea.models import Worksheet
from fmea.rows.api import FailureModeSerializer
from fmea.rows.services import add_from_library
from fmea.status.records import WorksheetStatus
from fmea.status.worksheets import worksheet_status
from registry.api.fields import VersionField
from tenure.results import Part
from tenure_core.access import require
from tenure_core.api.actions import get, post
from tenure_core.api.serializers import SignedSerializer, SignSerializer, VisibleRecordField
from tenure_core.api.viewsets import A_PDF, A_SPREADSHEET, IMPORTING, UNPAGED, Changes, Creates
from tenure_core.importing.api import PreviewSerializer, SheetSerializer, import_sheet
from tenure_core.importing.sheet import MAX_COLUMNS, MAX_ROWS

from . import services
from .comparison import ChangedRow, compare


class WorksheetSerializer(SignedSerializer):
    version = VersionField()
    acceptances = serializers.DictField(read_only=True, help_text="By row key: the risk accepted, and the reason.")

    class Meta:
        model = Worksheet
        fields = ["id", "version", "number", *model.editable_fields, "acceptances", "signature", "revision"]


class WorksheetApprovalSerializer(SignSerializer):
    reasons = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text="By row key, why each hazard is accepted whose residual risk is unacceptable or unrated.",
    )


class LibraryKeysSerializer(serializers.Serializer):
    keys = serializers.ListField(child=serializers.CharField(), allow_empty=False, max_length=500)
    columns = serializers.DictField(child=serializers.CharField(), required=False, help_text="Each fault’s, by key.")
    with_controls = serializers.BooleanField(default=True, help_text="Put the suggested controls in the plan.")


class ComparedWithSerializer(serializers.Serializer):
    earlier = VisibleRecordField(queryset=Worksheet.objects.all(), help_text="Another worksheet of the same model.")


class WorksheetKindSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(KINDS), default="csv", help_text="`xlsx` and `workbook` are the same file.")


class WorksheetImportSerializer(SheetSerializer):
    version = VersionField()
    leave_out_ratings = serializers.BooleanField(required=False, help_text="For a file with other scales.")
    five_by_five = serializers.BooleanField(required=False, help_text="Rate by the 5 × 5 matrix, as a hazard log.")
    ratings_as_written = serializers.BooleanField(required=False, help_text="Vouch for ratings that look unusual.")


class PastedSerializer(serializers.Serializer):
    cells = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField(allow_blank=True), max_length=MAX_COLUMNS),
        max_length=MAX_ROWS,
        help_text="A list of texts for each row.",
    )


class WorksheetComparison(Part):
    rows: list[ChangedRow]


class LibraryOffers(Part):
    offers: list[library.OfferedMode]


class Worksheets(Creates, Changes):
    """Posting one starts a revision, as a copy of the last or of an earlier version's."""

    queryset = Worksheet.objects.select_related("version__model", "signature")
    serializer_class = WorksheetSerializer
    change_service = services.change_worksheet

    def add(self, values: dict[str, Any]) -> Worksheet:
        return services.start_worksheet(self.user, values.pop("version"), values)

    @post(WorksheetApprovalSerializer)
    def sign(self, worksheet: Worksheet) -> Worksheet:
        """Needs a signed-in session. A token cannot sign."""
        return services.approve_worksheet(self.user, worksheet, **self.given())

    @get(gives=WorksheetStatus, **UNPAGED)
    def standing(self, worksheet: Worksheet) -> WorksheetStatus:
        """Every row with its risk before and after, its controls' health, its drill, and what stops approval."""
        return worksheet_status(worksheet)

    @get(ComparedWithSerializer, gives=WorksheetComparison, **UNPAGED)
    def changes(self, worksheet: Worksheet) -> WorksheetComparison:
        """What differs from another revision."""
        earlier = self.asked()["earlier"]
        if earlier.subject != worksheet.subject:
            raise ValidationError({"earlier": "That worksheet belongs to another model."})
        return WorksheetComparison(rows=compare(earlier, worksheet))

    @get(gives=LibraryOffers, **UNPAGED)
    def suggestions(self, worksheet: Worksheet) -> LibraryOffers:
        """The library, with whether and why each entry fits this model."""
        return LibraryOffers(offers=library.offered(worksheet))

    @post(LibraryKeysSerializer, gives=FailureModeSerializer(many=True), status=201, **UNPAGED)
    def add_from_library(self, worksheet: Worksheet) -> object:
        return add_from_library(self.user, worksheet, **self.given())

    @post(TrialsSerializer, gives=DrillSerializer(many=True), status=201, **UNPAGED)
    def drill(self, worksheet: Worksheet) -> object:
        """Ask the worker to drill every row that names a fault."""
        return drill_worksheet(self.user, worksheet, **self.given())

    @get(WorksheetKindSerializer, gives=A_SPREADSHEET | A_PDF, **UNPAGED)
    def export(self, worksheet: Worksheet) -> HttpResponse:
        return download(worksheet, self.asked()["kind"])

    @post(PastedSerializer, gives=Pasted, **UNPAGED)
    def read_pasted(self, worksheet: Worksheet) -> Pasted:
        """How the grid should read a block of cells that may start with a header. It saves nothing."""
        require(self.user, "assess", worksheet)
        return read_pasted(worksheet, self.given()["cells"])

    @post(WorksheetImportSerializer, gives=PreviewSerializer, **IMPORTING)
    def import_file(self) -> object:
        """Import a CSV file or workbook into a version's draft. With any problem, nothing is imported."""
        given = self.given()
        return import_sheet(worksheet_importer(self.user, given.pop("version")), given, PreviewSerializer)
