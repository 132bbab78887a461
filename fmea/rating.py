"""Risk priority number and Action Priority, and the scales that ratings are given on."""

from itertools import product

RATINGS = range(1, 11)

# AIAG-VDA 2019. Each band is named by its lowest rating. A row is one band of severity; a group within it is one band
# of occurrence; and a group's letters go through the bands of detection.
SEVERITY_BANDS = (9, 7, 4, 2, 1)
OCCURRENCE_BANDS = (8, 6, 4, 2, 1)
DETECTION_BANDS = (7, 5, 2, 1)
PRIORITIES = (
    ("HHHH", "HHHH", "HHHM", "HMLL", "LLLL"),
    ("HHHH", "HHHM", "HMMM", "MMLL", "LLLL"),
    ("HHMM", "MMML", "MLLL", "LLLL", "LLLL"),
    ("MMLL", "LLLL", "LLLL", "LLLL", "LLLL"),
    ("LLLL", "LLLL", "LLLL", "LLLL", "LLLL"),
)
PRIORITY_NAMES = {"H": "High", "M": "Medium", "L": "Low"}
# Such an effect is not always a High priority, so it is flagged apart.
GRAVE_SEVERITY = 9

SCALES = {
    "Severity of the effect": [
        ("9–10", "Someone may be harmed, or a law broken"),
        ("7–8", "Many wrong decisions, or a large loss"),
        ("4–6", "Some wrong decisions, which can be put right"),
        ("2–3", "A nuisance that changes few decisions"),
        ("1", "Nobody would notice"),
    ],
    "Occurrence of the cause": [
        ("8–10", "Most months"),
        ("6–7", "A few times a year"),
        ("4–5", "About once in the model’s life"),
        ("2–3", "Known from other models, unlikely here"),
        ("1", "Ruled out by design"),
    ],
    "Detection by present controls": [
        ("7–10", "Missed, or found only by complaint"),
        ("5–6", "A manual review would probably find it, late"),
        ("2–4", "A scheduled check finds it in time"),
        ("1", "Caught before any decision is made"),
    ],
}


def action_priority(severity: int, occurrence: int, detection: int) -> str:
    row = PRIORITIES[_band(severity, SEVERITY_BANDS)]
    return row[_band(occurrence, OCCURRENCE_BANDS)][_band(detection, DETECTION_BANDS)]


def priority_table() -> str:
    """All 1,000 answers in the order severity, occurrence, detection, for the grid to look up as people type."""
    return "".join(action_priority(*ratings) for ratings in product(RATINGS, repeat=3))


def _band(rating: int, bands: tuple[int, ...]) -> int:
    return next(index for index, lowest in enumerate(bands) if rating >= lowest)
