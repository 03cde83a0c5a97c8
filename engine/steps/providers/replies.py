"""Reading what a user's function returns: an age, a range, a decision or a score, and attributes."""

import math
import reprlib
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ageaudit.engine.attributes import OLDEST, Value, is_estimate
from ageaudit.engine.ingest.ages import estimate_of_range
from ageaudit.engine.steps.step import Result
from ageaudit.engine.text import printable

_NO_FACE = Result("no_face", reason="the function returned None")


class _Unreadable(Exception):
    """The reply is no answer. The text follows "the function returned"."""


def read_reply(reply: object) -> Result:
    """The answer is the first that is present of `age`, `low` with `high`, `decision` and `score`.

    Every other key is an attribute, so a model may report a `score` of its own beside its age.
    """
    fields = dict(reply) if isinstance(reply, Mapping) else {"age": reply}
    try:
        answer = _take_answer(fields)
    except _Unreadable as fault:
        return Result("failed", reason=f"the function returned {fault}")
    if answer.outcome != "ok":
        return answer
    values = {printable(name): _value(value) for name, value in fields.items()}
    return replace(answer, attributes={name: value for name, value in values.items() if value is not None})


def _take_answer(fields: dict[Any, Any]) -> Result:
    """Remove the keys that make up the answer, and read them."""
    if "age" in fields:
        return _age(fields.pop("age"), _value(fields.get("low")), _value(fields.get("high")))
    if "low" in fields and "high" in fields:
        return _range(fields.pop("low"), fields.pop("high"))
    if "decision" in fields:
        return _decision(fields.pop("decision"), fields.pop("over", None))
    if "score" in fields:
        return _score(fields.pop("score"), fields.pop("over", None))
    raise _Unreadable("a dict without `age`, `low` and `high`, `decision` or `score`")


def _age(given: object, low: Value | None, high: Value | None) -> Result:
    if given is None:
        return _NO_FACE
    age = _value(given)
    if isinstance(age, bool):
        raise _Unreadable(f"{age}, not an age; write a decision as {{'decision': {age}, 'over': 18}}")
    if not isinstance(age, float) or not is_estimate(age):
        raise _Unreadable(f"{_shown(given)}, not an age")
    # Beside an age, these two names may mean anything. They are its range only if they enclose it.
    if isinstance(low, float) and isinstance(high, float) and low <= age <= high <= OLDEST:
        return Result("ok", age, low, high)
    return Result("ok", age)


def _range(given_low: object, given_high: object) -> Result:
    if given_low is None and given_high is None:
        return _NO_FACE
    low, high = _value(given_low), _value(given_high)
    if isinstance(low, float) and isinstance(high, float) and is_estimate(low) and low <= high <= OLDEST:
        return Result("ok", estimate_of_range(low, high), low, high)
    raise _Unreadable(f"{_shown(given_low)} to {_shown(given_high)}, not a range of ages")


def _decision(given: object, over: object) -> Result:
    if given is None:
        return _NO_FACE
    decision = _value(given)
    if decision not in (True, False):  # 1 and 0 are equal to these.
        raise _Unreadable(f"the decision {_shown(given)}, not True or False")
    return Result("ok", decision=bool(decision), over=_over(over, "decision"))


def _score(given: object, over: object) -> Result:
    if given is None:
        return _NO_FACE
    score = _value(given)
    if not isinstance(score, float):
        raise _Unreadable(f"the score {_shown(given)}, not a number")
    return Result("ok", score=score, over=_over(over, "score"))


def _over(given: object, kind: str) -> float:
    over = _value(given)
    if not isinstance(over, float) or not 1 <= over <= OLDEST:
        raise _Unreadable(f"a {kind} without the age that it is about, such as 'over': 18")
    return over


def _value(given: Any) -> Value | None:
    """Plain values only. An array or a tensor that holds one value counts as that value."""
    if hasattr(given, "item") and math.prod(getattr(given, "shape", ())) == 1:
        given = given.item()
    if isinstance(given, bool):
        return given
    if isinstance(given, int | float):
        return float(given) if abs(given) <= sys.float_info.max else None  # Neither NaN nor infinite.
    return printable(given) if isinstance(given, str) else None


def _shown(given: object) -> str:
    return printable(reprlib.repr(given))
