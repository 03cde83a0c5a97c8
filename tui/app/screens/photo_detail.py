"""What the panel says of one photo."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from textual.content import Content

from ageaudit.engine.attributes import Value
from ageaudit.engine.cells import Row, plain, signed
from ageaudit.engine.records import Result
from ageaudit.engine.study import Photo
from ageaudit.engine.text import printable
from ageaudit.tui.app.drawing import MUTED, join_parts, key_values, line, muted, paragraphs, section

NAME_WIDTH = 23
VALUE_WIDTH = 9
"""A longer value narrows the names, so that the text still fits beside a preview in 80 columns."""
GAUGE_WIDTH = 5
_CHANNELS = ("red", "green", "blue")


def photo_text(photo: Photo, catalogue: Mapping[str, Row], *, first: str | None, swatches: bool) -> Content:
    """`catalogue` holds the rows of `Study.attributes` by name. The attribute `first` is shown on top."""

    numbers = [value for value in photo.attributes.values() if not isinstance(value, bool | str)]
    width = max([VALUE_WIDTH, *(len(plain(value)) for value in numbers)])

    def listed(names: list[str]) -> Content:
        pairs = (
            (printable(n), _value(photo.attributes[n], catalogue.get(n, {}).get("percentiles"), width))
            for n in names
        )
        return key_values(pairs, max(NAME_WIDTH + VALUE_WIDTH - width, VALUE_WIDTH))

    names = list(dict.fromkeys(name for name in [*catalogue, *photo.attributes] if name in photo.attributes))
    skin = [name for name in names if name.startswith("skin.")]
    leading = [name for name in names if first and name in (first, first.partition("=")[0])]
    reasons: dict[str, list[str]] = {}
    for name, reason in photo.missing.items():
        reasons.setdefault(reason, []).append(name)
    return paragraphs(
        join_parts([_problems(photo), _ages(photo), listed(leading)]),
        section("Attributes and percentiles", [listed([name for name in names if name not in skin])]),
        section("How the skin appears", [_swatches(photo) if swatches else None, listed(skin)]),
        section(
            "Not measured",
            [line(f"{plain(why)}: ", (", ".join(them), MUTED)) for why, them in reasons.items()],
        ),
        section(
            "File",
            [plain(photo.path or photo.file), muted(f"SHA-256 {photo.sha256}") if photo.sha256 else None],
        ),
    )


def _problems(photo: Photo) -> Content:
    stages = ((photo.outcome, photo.reason), (photo.measure_outcome, photo.measure_reason))
    return join_parts(
        line((join_parts([outcome, plain(reason)], ": ").plain, "$warning"))
        for outcome, reason in stages
        if outcome not in (None, "ok")
    )


def _ages(photo: Photo) -> Content:
    exact = photo.age_low == photo.age_high
    age = plain(photo.age_low) if exact else f"{plain(photo.age_low)} to {plain(photo.age_high)}"
    subject = f"  subject {plain(photo.subject)}" if photo.subject else ""
    pairs = [("Age", line((age or "unknown", "bold"), (subject, MUTED)))]
    pairs += [(printable(name), _answer(one, photo)) for name, one in photo.answers.items()]
    return key_values(pairs)


def _answer(answer: Result, photo: Photo) -> Content:
    if answer.estimate is None:
        return line((join_parts([answer.outcome, plain(answer.reason)], ": ").plain, "$warning"))
    span = "" if answer.low is None else f" ({plain(answer.low)} to {plain(answer.high)})"
    error = _error(answer.estimate, photo.age_low, photo.age_high)
    return line((plain(answer.estimate), "bold"), span, (error, "$accent"))


def _error(estimate: float, low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return ""
    error = estimate - min(max(estimate, low), high)
    if low == high:
        return f"  error {signed(error)}"
    return (
        f"  at least {abs(error):.2f} too {'old' if error > 0 else 'young'}"
        if error
        else "  within the range"
    )


def _value(value: Value, percentiles: list[float] | None, width: int) -> Content:
    if not percentiles or isinstance(value, bool | str):
        return line(plain(value))
    # Among equal values it takes the middle rank.
    rank = min(max((bisect_left(percentiles, value) + bisect_right(percentiles, value) - 1) // 2, 0), 100)
    at = min(rank * GAUGE_WIDTH // 100, GAUGE_WIDTH - 1)
    colour = "$primary" if 5 < rank < 95 else "$accent"
    gauge = line(("─" * at, MUTED), ("●", colour), ("─" * (GAUGE_WIDTH - at - 1), MUTED))
    return line(f"{plain(value):{width}} ", gauge, (f"{rank:4}", colour))


def _swatches(photo: Photo) -> Content:
    marks = []
    for method in ("ssd", "fce"):
        values = [photo.attributes.get(f"skin.{method}_{channel}") for channel in _CHANNELS]
        if None not in values:
            red, green, blue = (round(float(value or 0)) for value in values)
            marks.append(line(("██████", f"rgb({red},{green},{blue})"), f" {method.upper()}"))
    return join_parts(marks, "  ")
