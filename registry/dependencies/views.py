from typing import Any, ClassVar

from registry.models import Dependency, ListedUser
from registry.pages import VersionButton, VersionFormPage
from tenure_core.models import Governed

from . import services
from .forms import DependencyForm, ListedUserForm


class AddDependency(VersionFormPage):
    title = "Add a dependency"
    intro = "Name one model or one data source that this model relies on. Trouble there will show here."
    tab = "registry:record"
    action = "edit"
    needs_in_use = "model"
    form_class = DependencyForm

    def form_options(self) -> dict[str, Any]:
        return {"version": self.version}

    def submit(self, form: DependencyForm) -> Any:
        services.add_dependency(self.user, self.model, form.values)
        return f"{self.back()}#dependencies"


class ListUser(VersionFormPage):
    title = "List a user"
    intro = "They are mailed about outside events, restrictions, suspension and retirement. They need no account."
    tab = "registry:record"
    action = "edit"
    needs_in_use = "model"
    form_class = ListedUserForm

    def submit(self, form: ListedUserForm) -> Any:
        services.list_user(self.user, self.model, form.values)


class RemoveDependency(VersionButton):
    tab = "registry:record"
    action = "edit"
    record_type: ClassVar[type[Governed]] = Dependency
    done = "Removed."

    def submit(self, form: Any) -> Any:
        services.remove(self.user, self.record)


class RemoveListedUser(RemoveDependency):
    record_type = ListedUser
