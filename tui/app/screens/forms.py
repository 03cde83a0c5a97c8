"""The forms that any page may open: its settings, the grouping, and finding a photo."""

from dataclasses import replace
from typing import Any

from textual.app import App

from ageaudit.engine.cases.filters import parse_condition
from ageaudit.engine.cases.groups import SKIN_TONE
from ageaudit.engine.errors import unknown
from ageaudit.engine.study import Study
from ageaudit.engine.tables.shared.titles import distinct_titles, grouping_title
from ageaudit.engine.text import capitalised
from ageaudit.tui.app.background import run_in_thread
from ageaudit.tui.app.options import FormOption, GroupingOption, Setting
from ageaudit.tui.app.screens import suggestions
from ageaudit.tui.app.screens.dialogs import Choice, Field, Form, FormValues, Picker
from ageaudit.tui.app.view import View

NO_GROUPS, CROSS = "no groups", "cross"


async def choose_groupings(app: App[Any], view: View, option: GroupingOption) -> tuple[str, ...] | None:
    """Ask for a grouping, or for one more to cross the present ones with. None means cancelled."""
    present: tuple[str, ...] = getattr(view, option.name)
    groupings = await run_in_thread(_grouping_choices, view.study)
    first = [Choice(NO_GROUPS, "No groups", "Everyone together")] if option.optional else []
    if present:
        crossed = " and ".join(map(grouping_title, present))
        first.append(Choice(CROSS, "Cross with…", f"Divide the groups of {crossed} further"))
    name = await app.push_screen_wait(Picker("Group by", [*first, *groupings]))
    if name == CROSS:
        others = [choice for choice in groupings if choice.key not in present]
        name = await app.push_screen_wait(Picker("Cross with", others))
        return (*present, name) if name else None
    if name == NO_GROUPS:
        return ()
    return (name,) if name else None


def _grouping_choices(study: Study) -> list[Choice]:
    attributes = study.attributes()
    meanings = {"age": "Whole years", "age_band": "Broad ages, such as 13-17"}
    if "skin.lightness" in set(attributes["attribute"]):
        meanings[SKIN_TONE] = "How light the skin appears in the photo, which also follows the lighting"
    meanings |= dict(zip(attributes["attribute"], attributes["meaning"], strict=True))
    meanings |= {"source": "The folder or table that a photo came from", "subject": "Each person"}
    titles = distinct_titles(attributes["attribute"])
    return [
        Choice(name, titles.get(name) or capitalised(grouping_title(name)), meaning)
        for name, meaning in meanings.items()
    ]


def settings_form(view: View, shown: View, option: FormOption) -> Form[View]:
    """Its result is `view` with the new settings. `shown` is that view with its providers filled in."""

    def accept(values: FormValues) -> View:
        changes = {name: setting.parse(values[name]) for name, setting in option.settings.items()}
        chosen = replace(view, **changes)
        # Check new values now, so that a mistake shows in the form, where it can be mended.
        for condition in {*chosen.where, *chosen.reject} - {*view.where, *view.reject}:
            parse_condition(condition, view.study.attributes()["attribute"].tolist())
        if changes.get("provider_b") not in (None, *shown.comparable):
            raise unknown("other provider", changes["provider_b"], shown.comparable)
        if changes.get("threshold") is not None:
            chosen = replace(chosen, threshold_for=shown.scale.gives)
            shown.scale.threshold(changes["threshold"])
        return chosen.with_criteria(changes["criteria_file"]) if "criteria_file" in changes else chosen

    def field(name: str, setting: Setting) -> Field:
        suggest = {
            "attributes": suggestions.attributes(view.study),
            "criteria": suggestions.paths(".toml"),
            "providers": suggestions.listed(lambda: shown.comparable),
        }
        return Field(
            setting.label, _as_typed(getattr(shown, name)), setting.example, suggest.get(setting.offers)
        )

    return Form(option.purpose, {name: field(name, one) for name, one in option.settings.items()}, accept)


def _as_typed(value: object) -> str | bool:
    if isinstance(value, bool):
        return value
    if value is None:
        return ""
    if isinstance(value, tuple):
        return "; ".join(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def find_photo_form(study: Study) -> Form[str]:
    """Its result is the photo's name in the study."""
    fields = {"file": Field("File", example="its name, or its path in the folder")}
    return Form("Find a photo", fields, lambda values: study.photo(values["file"]).file)
