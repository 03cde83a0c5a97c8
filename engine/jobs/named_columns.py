"""The columns of a table that an import is to make providers of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.answers import Gives, Scale
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.gate_answers import refuse_other_age, refuse_wrong_way
from ageaudit.engine.sources.importing import Provider
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.steps import registry
from ageaudit.engine.text import printable


@dataclass(frozen=True)
class AnswerColumn:
    header: str
    """As the user wrote it: a column, or two as `LOW,HIGH`."""
    scale: Scale
    reversed: bool = False
    """A yes or a higher score means younger."""

    def provider(self, name: str, answers: Floats, ages: Floats) -> Provider:
        """The provider that these answers make, once they are turned so that higher means older."""
        if self.reversed:
            answers = (1.0 if self.scale.gives == "decision" else 0.0) - answers
        if not self.scale.is_age:
            refuse_wrong_way(self.header, answers, ages, was_reversed=self.reversed)
        spec = f"import:{printable(self.header)}" + (" (reversed)" if self.reversed else "")
        return Provider(name, spec, answers, self.scale.gives, self.scale.over)


def named_columns(
    named: Mapping[Gives, Sequence[str]], over: float | None, *, reverse: bool
) -> dict[str, AnswerColumn]:
    """The columns that were named as `[NAME=]COLUMN` for each kind of answer, by their provider's name."""
    if not any(named.values()):
        raise AuditError("No column of estimates was named.", "Give --estimate, --decision or --score.")
    _check_gate_options(bool(named["decision"] or named["score"]), over, reverse)
    columns: dict[str, AnswerColumn] = {}
    kinds: dict[str, Gives] = {}
    for gives, texts in named.items():
        for name, header in map(registry.split_name, texts):
            if kinds.setdefault(header, gives) != gives:
                raise AuditError(
                    f"Column `{printable(header)}` is named twice.", "It holds one kind of answer."
                )
            column = AnswerColumn(header, Scale())
            if gives != "age" and over is not None:
                refuse_other_age(header, over)
                column = AnswerColumn(header, Scale(gives, float(over)), reverse)
            if columns.setdefault(registry.valid_name(name or header), column) != column:
                raise AuditError(
                    f"Two providers are called `{printable(name or header)}`.",
                    "Give each its own NAME=COLUMN.",
                )
    return columns


def _check_gate_options(has_gates: bool, over: float | None, reverse: bool) -> None:
    if has_gates and over is None:
        raise AuditError("A decision or a score needs the age that it is about.", "Give it, as in --over 18.")
    if not has_gates and (over is not None or reverse):
        raise AuditError(
            "--over and --reversed go with --decision or --score.",
            "To judge estimates at a threshold, run `ageaudit gate --threshold AGE` afterwards.",
        )
    if over is not None and not 1 <= over <= OLDEST:
        raise AuditError(f"--over cannot be {over:g}.", f"Give an age from 1 to {OLDEST}.")
