"""The models and data sources that each row depends on. An import adds dependencies and never removes one."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from registry.dependencies.graph import HIDDEN, source_names
from registry.models import Dependency, PredictiveModel
from tenure.formats import quoted
from tenure.tables.raw import folded
from tenure_core.importing.sheet import says_nothing
from tenure_core.models import Actor

from .drafts import ModelDraft

Upstream = ModelDraft | PredictiveModel
LONGEST_SOURCE = 300


def link_rows(actor: Actor, drafts: Sequence[ModelDraft], visible: Sequence[PredictiveModel]) -> None:
    by_key: dict[str, Upstream] = {model.key: model for model in visible}
    by_key |= {draft.key: draft for draft in drafts if draft.model is None}
    by_name = defaultdict[str, set[Upstream]](set)
    for model in (each for each in visible if not each.voided_at):
        by_name[folded(model.name)].add(model)
    for draft in drafts:
        for name in (draft.label, draft.cells.get("key", "")):
            by_name[folded(name)].add(draft.model or draft)

    def named(text: str) -> set[Upstream]:
        return {by_key[text]} if text in by_key else by_name.get(folded(text), set())

    sources = {name.casefold(): name for name in source_names(actor)}
    present = set(Dependency.objects.filter(removed=False).values_list("model", "upstream", "source"))
    known = {(model, upstream or source.casefold()) for model, upstream, source in present}
    for draft in (each for each in drafts if not each.is_repeat):
        own = draft.model.pk if draft.model else None
        for text in _listed(draft.cells.get("depends_on", ""), "\n;,", lambda text: bool(named(text))):
            upstream = _only(draft, text, named(text)) if text != HIDDEN else None
            if upstream and upstream not in draft.upstream and (own, getattr(upstream, "pk", None)) not in known:
                draft.upstream.append(upstream)
        for text in _listed(draft.cells.get("data_sources", ""), "\n;", lambda text: text.casefold() in sources):
            source = sources.setdefault(text.casefold(), text)
            if len(source) > LONGEST_SOURCE:
                draft.problems.append(f"The data source {quoted(source)} has over {LONGEST_SOURCE} characters.")
            elif source not in draft.sources and (own, source.casefold()) not in known:
                draft.sources.append(source)


def _listed(text: str, separators: str, is_known: Callable[[str], bool]) -> list[str]:
    """A name that Tenure knows stays whole, even if it holds a separator."""
    whole = " ".join(text.split())
    if says_nothing(whole):
        return []
    if not separators or is_known(whole):
        return [whole]
    return [name for part in text.split(separators[0]) for name in _listed(part, separators[1:], is_known)]


def _only(draft: ModelDraft, text: str, found: set[Upstream]) -> Upstream | None:
    if not found:
        draft.problems.append(f"It depends on {quoted(text)}, which is no model in the file or the inventory.")
    elif len(found) > 1:
        keys = ", ".join(sorted(each.key for each in found))
        draft.problems.append(f"It depends on {quoted(text)}, which could be any of {keys}. Give the key.")
    elif found == {draft.model or draft}:
        draft.problems.append("A model cannot depend on itself.")
    else:
        return next(iter(found))
    return None
