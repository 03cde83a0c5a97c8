"""The `ageaudit` command. Nothing imported from here loads a numeric, cloud or Textual package."""

import io
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import click

import ageaudit
from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.tui.commands import (
    accuracy,
    any_table,
    appearance,
    check,
    compare,
    findings,
    gates,
    housekeeping,
    imports,
    jobs,
    listings,
    models,
    options,
    report,
    stress,
    triage,
)
from ageaudit.tui.commands.repeats import refuse_repeats

INTERNAL_ERROR = 70
INTERRUPTED = 130

SECTIONS = {
    "Fill a study": [jobs.demo, jobs.run, imports.import_, stress.stress, jobs.stop, appearance.describe],
    "Check the photos and labels": [appearance.review, appearance.correct, housekeeping.exclude],
    "See what it holds": [
        listings.status,
        listings.photos,
        listings.attributes,
        listings.providers,
        listings.sources,
        findings.coverage,
        any_table.table,
    ],
    "Find where estimators fail": [
        findings.findings,
        accuracy.accuracy,
        accuracy.gaps,
        accuracy.correlations,
        accuracy.outliers,
        findings.slices,
        findings.whatif,
    ],
    "Decide and hand in": [gates.gate, compare.compare, check.check, report.report, report.figure],
    "Triage photos of unknown age": [triage.triage, triage.queue, triage.judge],
    "Set up": [models.models],
}


class Program(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{one.name:12}", one.get_short_help_str(62)) for one in commands])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Give each way of ending its exit code. Click's own 1 would read as a broken `check` limit."""
        try:
            return super().invoke(ctx)
        except AuditError as error:
            for line in [*error.message.splitlines(), *error.hint.splitlines()]:
                click.echo(printable(line), err=True)
            sys.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("Interrupted. What was finished is stored, and the same command resumes.", err=True)
            sys.exit(INTERRUPTED)
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(0)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            traceback.print_exc()
            sys.exit(INTERNAL_ERROR)


@click.group(
    "ageaudit",
    cls=Program,
    commands=[command for commands in SECTIONS.values() for command in commands],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--db", type=options.PATH, metavar="FILE", help=options.DB_HELP)
@click.option(
    "--criteria", type=options.PATH, metavar="FILE", help="Open the app on this criteria file's verdict."
)
@click.version_option(ageaudit.__version__)
@click.pass_context
def main(ctx: click.Context, db: Path | None, criteria: Path | None) -> None:
    """Find out when a facial age estimator gets children wrong, and why.

    With no command, opens the app on the study. Try `ageaudit demo` first.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the locale lacks is still shown.
    if criteria and ctx.invoked_subcommand:
        raise click.UsageError("Put --criteria after the command's name. Before it, it is for the app.")
    if ctx.invoked_subcommand is None:
        if not options.on_terminal():
            raise click.UsageError("The app needs a terminal. In a script, give a command.")
        from ageaudit.tui.app import open_app

        open_app(options.study_path(db), criteria)


if __name__ == "__main__":
    main()
