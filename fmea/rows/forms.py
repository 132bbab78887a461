from fmea.models import ActionClosure, FailureMode
from tenure_core.access import people_who_can
from tenure_core.forms import LongText, RecordForm, SignForm


class ClosureForm(RecordForm):
    model = ActionClosure


class NewActionForm(RecordForm):
    model = FailureMode

    def adjust(self) -> None:
        assert self.record
        self.fields = {name: self.fields[name] for name in (*FailureMode.NEW_ACTION, "revision")}
        self.fields["action"].required = True
        self.offer("action_owner", people_who_can("view", self.record.subject.team_id), empty="Nobody with an account")


class JustificationForm(SignForm):
    field_order = ["text"]

    text = LongText(label="Justification")
