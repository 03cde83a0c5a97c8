"""`ageaudit table NAME`: any declared table, with a flag for each of its options."""

import inspect
import re
from dataclasses import MISSING, Field, fields
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import click

from ageaudit.engine.tables.registry import TABLES, table_named
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import show


class Tables(click.Group):
    """A table's command is made only when it is asked for, since its declaration loads pandas."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(TABLES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in TABLES else None


@click.group("table", cls=Tables)
def table() -> None:
    """Give any table by its name in the Python API."""


def _command(name: str) -> click.Command:
    declared = table_named(name)

    def run(study: Any, form: str, scope: Any = None, selection: Any = None, **given: Any) -> None:
        show(study.table(name, given, **(scope or selection or {})), form)

    callback = options.study(options.output(run))
    if "provider" in declared.scope:
        callback = options.scope(callback)
    elif declared.scope:
        callback = options.selection(callback)
    description, _, arguments = (inspect.getdoc(declared) or "").partition("Args:")
    helps = dict(re.findall(r"^    (\w+): (.*(?:\n        .*)*)", arguments, re.MULTILINE))
    hints = get_type_hints(declared)
    params = [_option(one, hints[one.name], helps.get(one.name, "")) for one in fields(declared)]
    return click.command(name, params=list(params), help=description)(callback)


def _option(option: Field[Any], hint: Any, description: str) -> click.Option:
    """The flag for one field."""
    from ageaudit.engine.cases.groups import groupings
    from ageaudit.engine.criteria import Criteria, read_criteria

    kind = _one_type(hint)
    how: dict[str, Any] = {"required": True} if option.default is MISSING else {"default": option.default}
    if option.name == "by":
        how["multiple"] = True
        if "default" in how:
            how["default"] = groupings(how["default"])
    elif kind is bool:
        how["is_flag"] = True
    elif get_origin(kind) is tuple:
        first, second = get_args(kind)
        kind = _one_type(first)
        how |= {"multiple": True} if second is Ellipsis else {"nargs": 2}
    elif kind is Criteria:
        kind, how["metavar"] = read_criteria, "FILE"
    kind = {float: options.Finite(min=0), int: click.IntRange(min=0)}.get(kind, kind)
    if option.name in ("threshold", "thresholds"):
        kind = options.THRESHOLD
    flag = f"--{option.name.replace('_', '-')}"
    return click.Option([flag], type=kind, help=" ".join(description.split()), **how)


def _one_type(hint: Any) -> Any:
    """Of the types in a union, text takes any value, so it is preferred."""
    if not isinstance(hint, UnionType):
        return hint
    kinds = [kind for kind in get_args(hint) if kind is not NoneType]
    return str if str in kinds else kinds[0]
