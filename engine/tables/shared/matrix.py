"""One provider's correlations laid out as the paper's Table III: attributes down, ages across."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ageaudit.engine.cells import Row, signed

FRAGILE_MARK = "?"


@dataclass(frozen=True)
class Matrix:
    photos: dict[object, int]
    """For each age, the most photos that any of its cells rests on."""
    cells: dict[str, dict[object, Row]]
    """The rows of `correlations`, by attribute, and then by age."""

    def only(self, keep: Callable[[Row], bool]) -> "Matrix":
        """The cells that pass, without the attributes that then have none."""
        kept = {
            name: {age: cell for age, cell in row.items() if keep(cell)} for name, row in self.cells.items()
        }
        return Matrix(self.photos, {name: row for name, row in kept.items() if row})


def matrix_of(correlations: Iterable[Row]) -> Matrix:
    matrix = Matrix({}, {})
    for cell in correlations:
        matrix.photos[cell["age"]] = max(cell["n"], matrix.photos.get(cell["age"], 0))
        matrix.cells.setdefault(cell["attribute"], {})[cell["age"]] = cell
    return matrix


def is_notable(cell: Row) -> bool:
    """Whether the paper's table would show it."""
    return cell["strength"] in ("mild", "strong")


def cell_text(cell: Row) -> str:
    """Such as `+.42`, or `-.61?` if it is fragile."""
    r = signed(cell["r"]).replace("0.", ".").replace("1.00", "1.0")
    return r + FRAGILE_MARK if cell["fragile"] else r


def ages_title(age: object) -> str:
    """Such as `age 7`, `ages 6-12` or `all ages`."""
    if age == "all":
        return "all ages"
    return f"ages {age}" if isinstance(age, str) else f"age {age}"
