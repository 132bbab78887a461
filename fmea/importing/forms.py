from django import forms

from tenure_core.importing.forms import MappingForm


class WorksheetImportForm(MappingForm):
    extra_label = "Keep it in the notes"

    leave_out_ratings = forms.BooleanField(
        label="Leave the ratings out", required=False, help_text="For a file with other scales. The rows come unrated."
    )
    five_by_five = forms.BooleanField(
        label="Rate by the 5 × 5 matrix",
        required=False,
        help_text="For a risk register with a severity and a likelihood out of five. It becomes a hazard log.",
    )
    ratings_as_written = forms.BooleanField(
        label="The ratings are right as they stand",
        required=False,
        help_text="For an FMEA whose ratings look unusual: they are out of ten, and a detection of 1 is the best.",
    )
