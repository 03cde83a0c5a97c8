"""Refuses an option that takes one value but was given several. Click would silently keep the last."""

import copy
from collections.abc import Iterator
from pathlib import Path

import click


def refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Check a whole command line, so that an option before the command counts with one after it."""
    first_values: dict[str, object] = {}
    for name, value in _single_values(ctx.command, ctx, args):
        first = first_values.setdefault(name, value)
        if not _same(first, value):
            raise click.UsageError(
                f"{name} takes one value, but was given both {str(first)!r} and {str(value)!r}. Keep one."
            )


def _single_values(
    command: click.Command, parent: click.Context, args: list[str]
) -> Iterator[tuple[str, object]]:
    """The name and value of every use of a one-value option, in this command and its subcommand."""
    # A copy of the command in which those options are repeatable keeps all their values.
    lenient = copy.copy(command)
    lenient.params = [copy.copy(param) for param in command.params]
    options = [param for param in lenient.params if _takes_one_value(param)]
    for option in options:
        option.multiple = True

    # Any other mistake in the arguments is left for the real parse to report.
    ctx = click.Context(lenient, parent, resilient_parsing=True)
    given, rest, _ = lenient.make_parser(ctx).parse_args(list(args))
    for option in options:
        for text in given.get(option.name or "", ()):
            try:
                yield option.opts[0], option.type.convert(text, option, ctx)
            except click.BadParameter:
                yield option.opts[0], text
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(ctx, rest[0])):
        yield from _single_values(subcommand, ctx, rest[1:])


def _takes_one_value(param: click.Parameter) -> bool:
    return isinstance(param, click.Option) and not (param.multiple or param.is_flag)


def _same(first: object, second: object) -> bool:
    if isinstance(first, Path) and isinstance(second, Path):
        return first.absolute() == second.absolute()
    return first is second or first == second  # NaN does not equal itself.
