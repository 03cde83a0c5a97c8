"""An option that takes one value is never given two without a word."""

import click
import pytest
from click.testing import CliRunner

from ageaudit.engine.study import Study
from ageaudit.tui.commands.main import main


def one_value_options(command=main, words=()):
    for param in command.params:
        if isinstance(param, click.Option) and not param.multiple and not param.is_flag:
            yield words, param
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from one_value_options(subcommand, (*words, name))


def ageaudit(line):
    return CliRunner().invoke(main, line)


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "rows.csv").write_text("file,age,v,w\na.jpg,5,6,9\nb.jpg,15,18,15\nc.jpg,30,20,31\n")
    Study.open("study.db").import_table("rows.csv", estimates=["v", "w"])


def test_every_option_of_one_value_refuses_a_second():
    options = list(one_value_options())
    assert len(options) > 100
    for words, option in options:
        name = option.opts[0]
        first, second = option.type.choices[:2] if isinstance(option.type, click.Choice) else ("1", "2")
        rest = ["photo.jpg"] * (option.nargs - 1)
        result = ageaudit([*words, name, first, *rest, f"{name}={second}", *rest])
        assert result.exit_code == 2 and f"{name} takes one value" in result.stderr, (words, name)


def test_the_study_is_not_named_differently_before_and_after_the_command():
    result = ageaudit("--db other.db status --db study.db")
    assert result.exit_code == 2 and not result.stdout
    assert "--db takes one value, but was given both 'other.db' and 'study.db'" in result.stderr


def test_a_stricter_limit_is_not_lost_to_a_later_one():
    assert ageaudit("check --max-mae 0.1 --max-mae 99").exit_code == 2


@pytest.mark.parametrize(
    ("once", "repeated"),
    [
        ("accuracy --ages 1-18", "accuracy --ages 1-18 --ages=1-18"),
        ("status", "--db study.db status --db {folder}/study.db"),
        ("correlations --split 5", "correlations --split 5 --split 5.0"),
        ("accuracy --histogram", "accuracy --histogram --histogram"),
        ("accuracy", "accuracy --provider v --provider w"),
        ("accuracy --provider v", "accuracy --provider v --provider v"),
        ("gate --threshold 21", "gate --threshold 21 --threshold 21"),
    ],
)
def test_a_repeat_that_has_one_meaning_is_accepted(once, repeated, tmp_path):
    expected, result = ageaudit(once), ageaudit(repeated.format(folder=tmp_path))
    assert result.exit_code == 0 and result.stdout == expected.stdout


def test_a_value_that_looks_like_an_option_is_not_a_repeat():
    assert ageaudit("exclude a.jpg --db study.db --reason --db").exit_code == 0
    assert Study.open("study.db").exclusions()["reason"].tolist() == ["--db"]
