"""Which rows are models that Tenure already has. A shared name alone never decides it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from django.utils.text import slugify

from registry.inventory.services import keys_for
from registry.models import PredictiveModel
from tenure.formats import quoted
from tenure.sealing.chain import canonical_json, sha256
from tenure.tables.raw import folded
from tenure_core.importing.mapping import MUST_CHOOSE, Target, ValueQuestions
from tenure_core.importing.sheet import says_nothing

from .drafts import SAME_NAME, ModelDraft

NAMESAKE = Target("same_name", "Same name")
# No key can be spelled like this.
SEPARATE = "(add)"
LONGEST_KEY = 80


def match_rows(
    drafts: Sequence[ModelDraft], visible: Sequence[PredictiveModel], questions: ValueQuestions, same_name: str
) -> None:
    """Gives each draft its key, and its model if it has one."""
    taken = set(PredictiveModel.objects.values_list("key", flat=True))
    _match_repeats(drafts, visible)
    _match_keys(drafts, {model.key: model for model in visible}, taken)
    claimed = {draft.model for draft in drafts}
    namesakes = defaultdict(list)
    for model in visible:
        if model not in claimed and not model.voided_at:
            namesakes[folded(model.name)].append(model)
    for draft in drafts:
        if draft.model is None and (alike := namesakes.get(folded(draft.label))):
            if draft.key:
                draft.notes.append(f"{alike[0].key} has the same name. The keys differ, so both are kept.")
            else:
                _ask(draft, alike, questions, same_name)
    _refuse_doubles(drafts)
    taken |= {draft.key for draft in drafts}
    names = Counter(folded(draft.label) for draft in drafts)
    # By stem, so that thousands of names with no Latin letters do not each count up from the start.
    keys: dict[str, Iterator[str]] = {}
    for draft in drafts:
        if draft.model:
            draft.action = "unchanged"
            draft.key = draft.model.key
            continue
        candidates = keys.setdefault(slugify(draft.label), keys_for(draft.label))
        draft.key = draft.key or next(key for key in candidates if key not in taken)
        taken.add(draft.key)
        if draft.label and (count := names[folded(draft.label)]) > 1:
            draft.notes.append(f"{count} rows have this name. Each is a model of its own, and this is {draft.key}.")


def _match_repeats(drafts: Sequence[ModelDraft], visible: Sequence[PredictiveModel]) -> None:
    imported = {model.import_digest: model for model in visible}
    seen = Counter[str]()
    for draft in drafts:
        content = canonical_json({folded(name): text for name, text in draft.cells.items() if text})
        seen[content] += 1
        draft.digest = sha256(f"{seen[content]}:{content}")
        if model := imported.get(draft.digest):
            draft.model = model
            draft.is_repeat = True
            draft.details.append(f"Already imported as {model.key}" + (", which is void" if model.voided_at else ""))


def _match_keys(drafts: Sequence[ModelDraft], by_key: dict[str, PredictiveModel], taken: set[str]) -> None:
    for draft in drafts:
        written = draft.cells.get("key", "")
        if draft.is_repeat or (says_nothing(written) and written not in by_key):
            continue
        draft.key = written if written in by_key else slugify(written.replace("/", " ").replace(".", " "))
        draft.model = by_key.get(draft.key)
        if not 0 < len(draft.key) <= LONGEST_KEY:
            draft.problems.append(f"The key {quoted(written)} needs 1 to {LONGEST_KEY} Latin letters or digits.")
        elif draft.key in taken and not draft.model:
            draft.problems.append(f"The key {draft.key} is taken.")
        elif draft.key != written:
            draft.wording.append(f"Key: “{written}”.")


def _ask(draft: ModelDraft, alike: Sequence[PredictiveModel], questions: ValueQuestions, same_name: str) -> None:
    options = {SEPARATE: SAME_NAME["add"]} | {model.key: f"Update {model.key}" for model in alike}
    usual = SEPARATE if same_name == "add" else alike[0].key if same_name == "update" and len(alike) == 1 else ""
    otherwise = options.get(usual, MUST_CHOOSE)
    answer = questions.answer(NAMESAKE, f"{draft.label} ({draft.place})", options, otherwise=otherwise) or usual
    draft.model = next((model for model in alike if model.key == answer), None)
    keys = ", ".join(model.key for model in alike)
    if not answer:
        draft.problems.append(
            f"{quoted(draft.label)} is also the name of {keys}. Say whether to add it or to update that, "
            "or give the row a key."
        )
    elif draft.model is None:
        draft.notes.append(f"It is added beside {keys}, of the same name.")


def _refuse_doubles(drafts: Sequence[ModelDraft]) -> None:
    first: dict[str, ModelDraft] = {}
    for draft in drafts:
        key = draft.model.key if draft.model else draft.key
        if key and first.setdefault(key, draft) is not draft:
            draft.problems.append(f"It is the model {key}, and so is {first[key].place}. Give each its own key.")
