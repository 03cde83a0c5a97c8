"""What the panel says of one photo."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping

from textual.content import Content

from ageaudit.engine.attributes import Value
from ageaudit.engine.cells import Row, plain, signed
from ageaudit.engine.records import Result
from ageaudit.engine.study import Photo
from ageaudit.engine.tables.shared.catalogue import is_rough
from ageaudit.engine.tables.shared.rough import MARK
from ageaudit.engine.tables.shared.titles import attribute_title, distinct_titles, spelled_out
from ageaudit.engine.text import capitalised, printable
from ageaudit.tui.app.drawing import MUTED, join_parts, key_values, line, muted, paragraphs, section

AGE = "age"
"""What `Study.corrections` calls a corrected age."""
CORRECTED = (" (corrected)", "$warning")
NAME_WIDTH = 21
VALUE_WIDTH = 8
"""A longer value narrows the names, so that the text still fits beside a preview in 80 columns."""
GAUGE_WIDTH = 5
HEADINGS = {
    "face": "Measures and percentiles",
    "image": "Measures and percentiles",
    "label": "From the labels",
    "appearance": "Appearance",
    "skin": "How the skin appears",
}
"""By the source of an attribute. Any other source is a provider."""
_CHANNELS = ("red", "green", "blue")


def photo_text(
    photo: Photo,
    catalogue: Mapping[str, Row],
    corrected: Mapping[str, Row],
    *,
    first: str | None,
    swatches: bool,
) -> Content:
    """The attribute `first` is shown on top.

    `catalogue` holds the rows of `Study.attributes`, and `corrected` the photo's corrections, by attribute.
    """
    numbers = [value for value in photo.attributes.values() if not isinstance(value, bool | str)]
    width = max([VALUE_WIDTH, *(len(_figure(value)) for value in numbers)])

    def value_of(name: str) -> Content:
        value = photo.attributes[name]
        if name in corrected:
            return line(plain(value), CORRECTED)
        rough = (MARK, MUTED) if is_rough(f"{name}={value}") else ""
        return line(_value(value, catalogue.get(name, {}).get("percentiles"), width), rough)

    def listed(names: list[str], title: Callable[[str], str] = _short_title) -> Content:
        pairs = ((title(name), value_of(name)) for name in names)
        return key_values(pairs, max(NAME_WIDTH + VALUE_WIDTH - width, VALUE_WIDTH))

    names = list(dict.fromkeys(name for name in [*catalogue, *photo.attributes] if name in photo.attributes))
    by_heading: dict[str, list[str]] = {heading: [] for heading in HEADINGS.values()}
    for name in names:
        source = name.partition(".")[0]
        by_heading.setdefault(HEADINGS.get(source, f"According to {printable(source)}"), []).append(name)
    pictures = {HEADINGS["skin"]: _swatches(photo)} if swatches else {}
    leading = [name for name in names if first and name in (first, first.partition("=")[0])]
    titles = distinct_titles([*names, *photo.missing, *corrected])
    reasons: dict[str, list[str]] = {}
    for name, reason in photo.missing.items():
        reasons.setdefault(reason, []).append(titles[name])
    on_top = listed(leading, lambda name: titles[name] if name.startswith("skin.") else _short_title(name))
    return paragraphs(
        join_parts([_problems(photo), _ages(photo, is_corrected=AGE in corrected), on_top]),
        section("Corrected", [plain(f"{titles[name]}: {row['reason']}") for name, row in corrected.items()]),
        *(section(heading, [pictures.get(heading), listed(some)]) for heading, some in by_heading.items()),
        section(
            "Not measured",
            [line(f"{plain(why)}: ", (", ".join(them), MUTED)) for why, them in reasons.items()],
        ),
        section(
            "File",
            [plain(photo.path or photo.file), muted(f"SHA-256 {photo.sha256}") if photo.sha256 else None],
        ),
    )


def _short_title(name: str) -> str:
    """Under a heading that names the source, only the measures need more than their own words."""
    if name.startswith(("face.", "image.")):
        return attribute_title(name)
    return printable(capitalised(spelled_out(name.partition(".")[2])))


def _failure(outcome: str, reason: str | None) -> Content:
    return join_parts([spelled_out(outcome), plain(reason)], ": ").stylize("$warning")


def _problems(photo: Photo) -> Content:
    stages = ((photo.outcome, photo.reason), (photo.measure_outcome, photo.measure_reason))
    return join_parts(_failure(outcome, reason) for outcome, reason in stages if outcome and outcome != "ok")


def age_text(photo: Photo) -> str:
    if photo.age_low == photo.age_high:
        return plain(photo.age_low) or "unknown"
    return f"{plain(photo.age_low)} to {plain(photo.age_high)}"


def _ages(photo: Photo, *, is_corrected: bool) -> Content:
    subject = f"  subject {plain(photo.subject)}" if photo.subject else ""
    pairs = [("Age", line((age_text(photo), "bold"), CORRECTED if is_corrected else "", (subject, MUTED)))]
    pairs += [(printable(name), _answer(one, photo)) for name, one in photo.answers.items()]
    return key_values(pairs)


def _answer(answer: Result, photo: Photo) -> Content:
    if answer.decision is not None:
        return line(("passed" if answer.decision else "refused", "bold"))
    if answer.score is not None:
        return line("score ", (plain(answer.score), "bold"))
    if answer.estimate is None:
        return _failure(answer.outcome, answer.reason)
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


def _figure(value: float) -> str:
    """A fifth decimal is enough, and more would cut the names short."""
    return plain(round(value, 5) if abs(value) >= 0.0001 else value)


def _value(value: Value, percentiles: list[float] | None, width: int) -> Content:
    if not percentiles or isinstance(value, bool | str):
        return line(plain(value))
    # Among equal values it takes the middle rank.
    rank = min(max((bisect_left(percentiles, value) + bisect_right(percentiles, value) - 1) // 2, 0), 100)
    at = min(rank * GAUGE_WIDTH // 100, GAUGE_WIDTH - 1)
    colour = "$primary" if 5 < rank < 95 else "$accent"
    gauge = line(("─" * at, MUTED), ("●", colour), ("─" * (GAUGE_WIDTH - at - 1), MUTED))
    return line(f"{_figure(value):{width}} ", gauge, (f"{rank:3}", colour))


def _swatches(photo: Photo) -> Content:
    marks = []
    for method in ("ssd", "fce"):
        values = [photo.attributes.get(f"skin.{method}_{channel}") for channel in _CHANNELS]
        if None not in values:
            red, green, blue = (round(float(value or 0)) for value in values)
            marks.append(line(("██████", f"rgb({red},{green},{blue})"), f" {method.upper()}"))
    return join_parts(marks, "  ")
