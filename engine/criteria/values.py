"""Taking typed values out of one section of a criteria file, with an error that says where and why."""

import math
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any, NoReturn

from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.text import printable

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_PERCENTAGE = re.compile(rf"\s*({_NUMBER})\s*%\s*")


def located(error: AuditError, place: str) -> AuditError:
    """The same error, led by its place in the file."""
    return AuditError(f"{place}: {error.message[:1].lower()}{error.message[1:]}", error.hint)


class Section:
    """`place` starts each error, as in `In lab.toml, limit 2`."""

    def __init__(self, values: Mapping[str, Any], place: str) -> None:
        self.values, self.place = values, place

    def refuse(self, problem: str, advice: str) -> NoReturn:
        raise AuditError(f"{self.place}: {problem}", advice)

    def refuse_value(self, key: str, advice: str) -> NoReturn:
        self.refuse(f"`{key}` cannot be {_as_written(self.values[key])}.", advice)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise located(unknown("key", key, keys), self.place)

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is not None and not isinstance(value, str):
            self.refuse_value(key, "Give text in quotes.")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """One text, or a list of them."""
        value = self.values.get(key, [])
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) and text.strip() for text in texts):
            self.refuse_value(key, "Give text in quotes, or a list of such texts.")
        return tuple(dict.fromkeys(text.strip() for text in texts))

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            self.refuse_value(key, "Give true or false, without quotes.")
        return value

    def number(self, key: str, advice: str) -> float:
        value = self.values[key]
        if isinstance(value, str) and re.fullmatch(_NUMBER, value.strip()):
            return float(value)
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
            self.refuse_value(key, advice)
        return float(value)

    def whole(self, key: str, default: int, most: int) -> int:
        if key not in self.values:
            return default
        advice = f"Give a whole number from 1 to {most}."
        number = self.number(key, advice)
        if not (1 <= number <= most and number == math.floor(number)):
            self.refuse_value(key, advice)
        return int(number)

    def share(self, key: str, *, signed: bool = False) -> float:
        """A number such as 0.05, or a percentage such as `"5%"`."""
        advice = 'Give a share or a percentage: five in a hundred is 0.05, or "5%" in quotes.'
        value = self.values[key]
        if isinstance(value, str) and (percentage := _PERCENTAGE.fullmatch(value)):
            share = float(Decimal(percentage[1]) / 100)
        else:
            share = self.number(key, advice)
        # A limit of 1 would allow everything, so whoever wrote it almost surely meant 1%.
        if abs(share) >= 1 or (share < 0 and not signed):
            self.refuse_value(key, advice)
        return share


def _as_written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return printable(f'"{value}"' if isinstance(value, str) else value)[:60]
