from dataclasses import dataclass
from typing import Any, Self

from tenure.formats import one_line


@dataclass(frozen=True, repr=False)
class Clearance:
    """Whether a version may be deployed now. It is true only if so.

    Attributes
    ----------
    version : str
        As KEY/NUMBER.
    deployable : bool
        The answer.
    reasons : list of str
        What stands in the way.
    restrictions : str
        On its use.
    conditions : list of str
        Those on which its evidence was signed.
    cautions : list of str
        What does not stand in the way, such as a check that is inconclusive.
    unchecked : list of str
        What its evidence left out.
    """

    version: str
    deployable: bool
    reasons: list[str]
    restrictions: str
    conditions: list[str]
    cautions: list[str]
    unchecked: list[str]

    @classmethod
    def of(cls, answer: dict[str, Any]) -> Self:
        reasons = [each["text"] for each in answer["obstacles"]]
        said = (answer.get(name, []) for name in ("conditions", "cautions", "unchecked"))
        return cls(answer["version"], answer["deployable"] is True, reasons, answer["restrictions"], *said)

    def __bool__(self) -> bool:
        return self.deployable

    def __repr__(self) -> str:
        lines = [f"{self.version} may be deployed." if self else f"{self.version} may not be deployed:"]
        lines += [f"- {one_line(reason)}" for reason in self.reasons]
        lines += [one_line(condition) for condition in self.conditions]
        lines += [f"Caution: {one_line(caution)}" for caution in self.cautions]
        lines += [f"Not checked. {one_line(text)}" for text in self.unchecked]
        return "\n".join(
            [*lines, f"Restrictions on use: {one_line(self.restrictions)}"] if self.restrictions else lines
        )
