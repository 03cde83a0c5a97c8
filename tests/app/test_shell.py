"""What works on every page: moving about, searching, exporting, and never waiting."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import threading
from collections import defaultdict

import pandas as pd
import pytest
from textual.keys import key_to_character

from ageaudit.engine.study import Study
from ageaudit.tui.app.main import AuditApp
from ageaudit.tui.app.screens import suggestions
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.pages import PAGES
from tests.app.driver import opened


async def test_sort_search_and_export(imported, tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("mine")
    async with opened(imported) as app:
        await app.press("4")
        await app.point("mae")
        await app.press("]")
        assert (app.page.selected.column, app.row["group"]) == ("mae", 12)
        await app.press("]", "slash", "2", "1", "space", "enter")
        await app.choose("w", "table")
        listed = [line[0].value for line in app.app.screen_stack[1].table.rows]
        assert 21 in listed and len(listed) < 12

        await app.fill(file=target)
        assert "exists" in app.words and target.read_text() == "mine"
        await app.fill(file=imported, replace=True)
        assert "part of this study" in app.words
        await app.fill(file=target)
        assert pd.read_csv(target)["group"].tolist() == listed

        await app.press("escape")
        await app.choose("w", "table")
        await app.fill(file=tmp_path / "out.json")
        assert len(json.loads((tmp_path / "out.json").read_text())) == 12
        assert (tmp_path / "out.json").stat().st_mode & 0o777 == 0o600


async def test_help_palette_theme_and_quit(imported):
    async with opened(imported) as app:
        await app.press("question_mark")
        assert "Next provider" in app.words
        await app.press("q", "d")
        assert not app.app.current_theme.dark
        await app.press("colon", *"accur")
        await app.see("How far off the estimates are")
        await app.press("enter")
        await app.see("Bias")
        await app.pilot.click("PageHeader", offset=(28, 0))
        await app.see("fragile")
        await app.press("escape")
        assert app.app.is_running
        await app.pilot.press("q")
    assert app.app.return_code == 0


async def test_keys_do_not_wait_for_an_analysis(imported, monkeypatch):
    release, table = threading.Event(), Study.table
    async with opened(imported) as app:
        await app.press("4")
        monkeypatch.setattr(Study, "table", lambda *a, **k: release.wait(60) and table(*a, **k))
        await app.pilot.press("a", "j")
        await app.see("2 of")
        assert "updating" in app.words and "All ages: " in app.words
        release.set()
        await app.settle()
        assert "updating" not in app.words and "All ages: " not in app.words and "Minors: " in app.words


async def test_keys_that_arrive_together_keep_their_order(imported):
    async with opened(imported) as app:
        await app.burst(*"3eef1-19", "backspace", "8", "tab", *"label.blur>0.2", "enter", "o")
        view = app.page.view
        assert (view.errors, view.ages, view.where) == ("high", "1-18", ("label.blur>0.2",))
        assert view.method == "spearman"


async def test_the_footer_says_when_q_quits(imported):
    async with opened(imported) as app:
        for key, word in (("4", "Quit"), ("i", "Back"), ("q", "Quit"), ("enter", "Back"), ("q", "Quit")):
            await app.press(key)
            assert f"q {word}" in app.words


async def test_one_key_gives_the_papers_table_and_narrows_no_other_page(imported, tmp_path):
    async with opened(imported) as app:
        await app.press("3", "t")
        expected = Study.open(imported).correlations(provider="shaky", errors="high", ages="1-18")
        pd.testing.assert_frame_equal(app.page.table.model.frame, expected)
        assert "Only ages 1-18 and errors over 5 years" in app.words
        await app.choose("w", "table")
        await app.fill(file=tmp_path / "table.tex")
        assert "\\begin{tabular}" in (tmp_path / "table.tex").read_text()
        await app.press("5")
        whole = Study.open(imported).gate(provider="shaky")
        pd.testing.assert_frame_equal(app.page.table.model.frame, whole)
        assert "Only" not in app.words


async def test_a_filter_shows_on_every_page_that_it_narrows(imported):
    async with opened(imported) as app:
        await app.press("a", "f")
        await app.fill(where="label.blur > 0.5")
        for key in ("1", "2", "3", "4", "5", "7", "8", "6"):
            await app.press(key)
            assert "Only minors (0-17) and blur over 0.5" in app.words
        await app.press("4", "enter")
        assert "Only minors (0-17) and blur over 0.5" in app.words
        await app.press("0")
        assert "Only minors" not in app.words
        await app.press("5", "backspace")
        assert "Only minors" not in app.words and app.row["adults"] > 0


def pages_under(page):
    return [page, *(below for subclass in page.__subclasses__() for below in pages_under(subclass))]


def test_each_key_has_one_meaning_and_none_is_a_capital():
    """A key's actions share one name, and no key is both an action and a setting of the view."""
    assert PAGES
    meanings = defaultdict(set)
    for page in pages_under(Page):
        for binding in vars(page).get("BINDINGS", ()):
            meanings[key_to_character(binding.key) or binding.key].add(binding.action.partition("(")[0])
        for option in page.OPTIONS:
            meanings[option.key].add("other" if option.key == "o" else "option")
    assert all(len(names) == 1 for names in meanings.values()), meanings
    assert not any(key.isupper() for key in meanings)


async def test_forms_complete_paths_columns_and_attributes(imported, imported_once):
    folder = imported_once.parent
    async with opened(imported) as app:
        await app.choose("n", "import")
        await app.burst(*f"{folder}/r", "tab", "tab", "s", "h")
        await app.see("shaky")
        await app.press("tab")
        values = [box.value for box in app.page.query("Input")]
        assert values[:2] == [f"{folder}/rows.csv", "shaky"]
        await app.press("escape", "f", "down")
        await app.see("label.glasses")
        await app.burst(*"age > 3; label.ti", "tab", *" > 0", "enter")
        assert app.page.view.where == ("age > 3", "label.tilt > 0")


def test_no_photo_is_named_among_the_completions(tmp_path):
    for name in ("Ann Example.jpg", "ages.csv", "vendor.toml"):
        (tmp_path / name).touch()
    (tmp_path / "more").mkdir()
    assert suggestions.paths()(f"{tmp_path}/", {}).choices == ["more/"]
    assert suggestions.paths(".csv")(f"{tmp_path}/", {}).choices == ["ages.csv", "more/"]
    assert (
        suggestions.providers(f"aws, v=api:{tmp_path}/v", {}).completed
        == f"aws, v=api:{tmp_path}/vendor.toml"
    )


async def test_a_search_reaches_past_the_first_photos(imported, rows):
    best = rows["file"][abs(rows["shaky"] - rows["age"]).idxmin()]
    async with opened(imported) as app:
        await app.press("6")
        assert "1 of 200+" in app.words
        await app.press("slash", *best[:4])
        await app.until(lambda: app.page.selected and app.row["file"] == best)
        await app.press("enter")
        await app.choose("o", "find")
        await app.fill(file="007.jpg")
        assert app.files == ["007.jpg"]
        await app.press("v")
        await app.until(lambda: "no readable file" in app.notices)


async def test_sorting_a_list_of_photos_covers_those_not_yet_fetched(imported, rows):
    async with opened(imported) as app:
        await app.press("6", "[")
        assert app.files == sorted(rows["file"])[:200] and "1 of 200+" in app.words
        await app.point("error")
        await app.press("[")
        assert app.row["error"] == pytest.approx((rows["shaky"] - rows["age"]).min())
        await app.press("[")
        assert app.row["error"] == pytest.approx((rows["shaky"] - rows["age"]).max())


async def test_exporting_a_list_of_photos_covers_those_not_yet_fetched(imported, rows, tmp_path):
    async with opened(imported) as app:
        await app.press("6")
        await app.choose("w", "table")
        await app.fill(file=tmp_path / "all.csv")
        assert sorted(pd.read_csv(tmp_path / "all.csv")["file"]) == sorted(rows["file"])

        await app.choose("o", "counted")
        await app.press("]", "slash", *".jpg", "enter")
        await app.choose("w", "table")
        await app.fill(file=tmp_path / "sorted.csv")
        assert pd.read_csv(tmp_path / "sorted.csv")["file"].tolist() == sorted(rows["file"], reverse=True)


async def test_a_search_lists_every_match_and_says_when_there_is_none(imported, rows):
    async with opened(imported) as app:
        await app.press("6", "slash", *"7.j")
        assert sorted(app.files) == [file for file in rows["file"] if "7.j" in file]
        await app.press("z")
        assert "No row matches the search" in app.words
        await app.press("escape", "j")
        assert "2 of 200+" in app.words


async def test_a_file_that_is_no_study_is_refused(tmp_path):
    (tmp_path / "notes.db").write_text("Not a database, but long enough to be looked at." * 40)
    app = AuditApp(tmp_path / "notes.db")
    assert "notes.db" in (await app.run_async(headless=True)).message


async def test_a_crash_prints_no_local_variable(imported, capsys):
    def crash():
        secret = "-".join(["dummy", "secret"])
        raise ValueError(len(secret))

    with pytest.raises(ValueError, match="12"):
        async with opened(imported) as app:
            app.app.call_later(crash)
            await app.until(lambda: app.app.return_code)
    printed = capsys.readouterr().err
    assert "ValueError" in printed and "dummy-secret" not in printed


def test_the_first_paint_needs_no_numeric_package():
    code = "import sys, ageaudit.tui.app; print({'numpy', 'pandas', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_it_ends_with_its_terminal_even_without_a_signal(program, tmp_path):
    terminal, inside = pty.openpty()
    process = subprocess.Popen([program], cwd=tmp_path, stdin=inside, stdout=inside, stderr=inside)
    try:
        seen = b""
        while b"Opening" not in seen:
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 1 << 16)
        os.close(terminal)
        assert process.wait(30) == 128 + signal.SIGHUP
    finally:
        process.kill()
        os.close(inside)
