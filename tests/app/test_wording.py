"""The app speaks in titles and keys, where the engine has raw names and flags."""

import ast
import re
from pathlib import Path

from ageaudit.engine.tables.shared.titles import distinct_titles
from ageaudit.tui.app.wording import KEYS_FOR_FLAGS
from tests.app.driver import LARGE, opened
from tests.views.test_sentences import RAW

ENGINE = Path(__file__).parents[2] / "engine"


def test_each_replaced_phrase_is_still_one_of_the_engines():
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in ENGINE.rglob("*.py")]
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    said = "\n".join(node.value for node in nodes if isinstance(node.value, str))
    assert [phrase for phrase in KEYS_FOR_FLAGS if phrase not in said] == []


def test_measures_of_the_skin_are_told_apart():
    titles = distinct_titles(["skin.fce_red", "skin.von_luschan_group=29-36", "face.yaw"])
    assert list(titles.values()) == ["Skin: FCE red", "Skin: von Luschan 29-36", "Head turn"]


async def test_no_page_shows_a_raw_name_but_to_be_typed(seen):
    async with opened(seen.db, LARGE) as app:
        await app.press("f")
        await app.fill(where="image.width > 1")
        for keys in ("1", "2", "m", "3", "4", "5", "o", "6", "0"):
            await app.press(keys)
            read = re.sub(r"filters:\s.*?[a-z]\.[a-z_]+|--where=.*?1'", "", app.words)
            assert not RAW.findall(read), app.text


async def test_advice_on_a_score_names_a_key(gates):
    async with opened(gates, LARGE) as app:
        await app.press("p", "p", "2")
        assert "p meter" in app.words and "To use your own, press s on Gate." in app.words
        assert "--" not in app.words


async def test_combinations_and_a_photos_detail_are_in_words(imported):
    async with opened(imported, LARGE) as app:
        await app.press("2")
        await app.open_row("worst combinations")
        assert "for blur" in app.page.table.rows[0][0].text
        await app.press("enter")
        assert "From the labels" in app.words and "Glasses" in app.words and "label." not in app.words
