"""The owners and teams that an import's rows name."""

from django.db.models import Q

from tenure.errors import Refused
from tenure.formats import quoted
from tenure.tables.raw import folded
from tenure_core.access import allowed_actions, people_who_can, teams_where
from tenure_core.importing.mapping import MUST_CHOOSE, ValueQuestions
from tenure_core.importing.people import People
from tenure_core.importing.sheet import says_nothing
from tenure_core.models import Actor, Team, User
from tenure_core.roles import Action
from tenure_core.services import FIRST_TEAM, is_set_up, stand_in

from .drafts import ModelDraft, Options
from .fields import TARGETS


class Directory:
    def __init__(self, actor: Actor, options: Options, questions: ValueQuestions) -> None:
        self.actor = actor
        self.questions = questions
        self._actions: dict[tuple[int | None, int | None], set[Action]] = {}
        # Until someone has an account, everything waits for the first.
        self.is_empty = not is_set_up()
        self.teams = {team.name: team for team in teams_where(actor, "edit").order_by("pk")}
        people = [stand_in()] if self.is_empty else people_who_can("edit", *self.teams.values())
        self.people = People(people, TARGETS["owner"], questions)
        self._team_options = {name: name for name in sorted(self.teams)}
        if options.add_teams and not self.can(actor, "administer"):
            raise Refused("Only an administrator can add teams.")
        self.adds_teams = self.is_empty or options.add_teams
        self.takes_strangers = self.is_empty or bool(options.owner)
        self.usual_owner = self._usual_owner(options.owner)
        self._given_team = self._find_team(options.team) if options.team else None

    def can(self, actor: Actor, action: Action, team: Team | None = None) -> bool:
        if not isinstance(actor, User) or actor.pk is None:
            return True
        key = (actor.pk, team.pk if team else None)
        if key not in self._actions:
            self._actions[key] = allowed_actions(actor, key[1])
        return action in self._actions[key]

    def owner(self, draft: ModelDraft) -> tuple[User, bool]:
        """And whether they stand in for someone whom the row names and who has no account."""
        text = draft.cells.get("owner", "")
        present = draft.model.owner if draft.model else None
        if not self.questions.is_chosen(TARGETS["owner"], text):
            if present and (text == present.username or says_nothing(text)):
                return present, False
            if text in self.people.by_username or says_nothing(text):
                return self.people.by_username.get(text, self.usual_owner), False
        otherwise = f"Give them to {self.usual_owner}" if self.takes_strangers else MUST_CHOOSE
        person = self.people.ask_about(text, otherwise)
        if not person and not self.takes_strangers:
            who = "Several people are" if self.people.called(text) else "Nobody who can own a model is"
            draft.problems.append(f"{who} called {quoted(text)}. Say who is meant, or who stands in for them.")
        return person or present or self.usual_owner, not person

    def team(self, draft: ModelDraft, owner: User) -> Team:
        text = draft.cells.get("team", "")
        present = draft.model.team if draft.model else None
        if not self.questions.is_chosen(TARGETS["team"], text):
            if present and (folded(text) == folded(present.name) or says_nothing(text)):
                return present
            if text in self._team_options or says_nothing(text):
                return self.teams.get(text) or self._usual_team(owner)
        proposed = next((name for name in self._team_options if folded(name) == folded(text)), "")
        otherwise = f"Put them in {self._given_team}" if self._given_team else MUST_CHOOSE
        otherwise = "Add this team" if self.adds_teams else otherwise
        if answer := self.questions.answer(TARGETS["team"], text, self._team_options, proposed, otherwise):
            return self.teams[answer]
        if self.adds_teams:
            return self._new_team(text)
        if not self._given_team:
            draft.problems.append(f"There is no team {quoted(text)} to register it in. Say which is meant, or add it.")
        return present or self._usual_team(owner)

    def _new_team(self, name: str) -> Team:
        known = next((team for team in self.teams.values() if folded(team.name) == folded(name)), None)
        return known or self.teams.setdefault(name, Team(name=" ".join(name.split())))

    def _usual_owner(self, username: str) -> User:
        if username:
            named = Q(username__iexact=username) | Q(email__iexact=username)
            if person := people_who_can("edit", *self.teams.values()).filter(named).first():
                return person
            raise Refused(f"Nobody who can own a model has the username {quoted(username)}.")
        if self.is_empty:
            return next(iter(self.people.by_username.values()))
        return self.actor if isinstance(self.actor, User) else people_who_can("administer").earliest("pk")

    def _usual_team(self, owner: User) -> Team:
        fitting = (team for team in self.teams.values() if self.can(owner, "edit", team))
        return self._given_team or next(fitting, None) or self._new_team(FIRST_TEAM)

    def _find_team(self, name: str) -> Team:
        if self.adds_teams or folded(name) in map(folded, self.teams):
            return self._new_team(name)
        raise Refused(f"There is no team {quoted(name)} to register models in.")
