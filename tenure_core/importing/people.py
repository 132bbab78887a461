from collections import defaultdict
from collections.abc import Iterable

from tenure_core.models import User

from .mapping import Target, ValueQuestions, words


class People:
    """Those whom a column may name, by username, address or name."""

    def __init__(self, people: Iterable[User], target: Target, questions: ValueQuestions) -> None:
        self.by_username = {person.username: person for person in people}
        self._target = target
        self._questions = questions
        self._options = {name: f"{person} ({name})" for name, person in self.by_username.items()}
        self._spellings = defaultdict[str, set[str]](set)
        for name, person in self.by_username.items():
            for spelling in (name.casefold(), person.email.casefold(), _any_order(person.name)):
                self._spellings[spelling].add(name)

    def called(self, text: str) -> set[str]:
        return self._spellings.get(text.casefold()) or self._spellings.get(_any_order(text)) or set()

    def ask_about(self, text: str, otherwise: str) -> User | None:
        alike = self.called(text)
        proposed = min(alike) if len(alike) == 1 else ""
        return self.by_username.get(self._questions.answer(self._target, text, self._options, proposed, otherwise))


def _any_order(name: str) -> str:
    """So that "Surname, Given" is found too."""
    return " ".join(sorted(words(name).split())) or name
