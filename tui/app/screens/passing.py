"""The photos that a gate gets wrong, whether the provider gives an age, a score or a decision."""

from ageaudit.engine.cases.answers import ANSWER_COLUMNS, Scale, usual_threshold
from ageaudit.engine.cases.minors import minor_condition
from ageaudit.engine.cells import exact
from ageaudit.tui.app.photo_query import PhotoQuery
from ageaudit.tui.app.view import View


def threshold_of(view: View) -> float:
    """The user's threshold, or else the engine's default. For a score, this reads the study."""
    if view.threshold is not None:
        return view.threshold
    if view.scale.gives != "score":
        return view.scale.threshold(view.legal_age if view.scale.is_age else None)
    return usual_threshold(
        view.study.cases(str(view.provider), attributes=[], file_names=False), view.legal_age
    )


def _at(scale: Scale, threshold: float) -> str:
    return "" if scale.gives == "decision" else f" at {exact(threshold)}"


def pass_condition(scale: Scale, threshold: float, *, passed: bool = True) -> str:
    if scale.gives == "decision":
        return f"decision = {'yes' if passed else 'no'}"
    return f"{ANSWER_COLUMNS[scale.gives]} {'>=' if passed else '<'} {threshold}"


def passed_minors(scale: Scale, legal_age: int, threshold: float, *, oldest: bool = False) -> PhotoQuery:
    where = (minor_condition(legal_age), pass_condition(scale, threshold))
    if oldest:
        title = f"Age {legal_age - 1}, passed as adults{_at(scale, threshold)}"
        return PhotoQuery(title, within=(*where, f"age >= {legal_age - 1}"))
    return PhotoQuery(f"Minors passed as adults{_at(scale, threshold)}", within=where)


def challenged_adults(scale: Scale, legal_age: int, threshold: float) -> PhotoQuery:
    where = (f"age >= {legal_age}", pass_condition(scale, threshold, passed=False))
    return PhotoQuery(f"Adults challenged{_at(scale, threshold)}", within=where)
