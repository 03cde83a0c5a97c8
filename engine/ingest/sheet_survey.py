"""Learn from a workbook's file what its reader does not tell, before that reader loads it.

The reader makes room for a sheet's whole rectangle at once, so one stray cell can ask for gigabytes. It also
gives a formula that was never calculated as a blank, and reports no merged cells or errors in an .ods.
"""

import posixpath
import re
import struct
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

import olefile

Place = tuple[int, int]  # a cell's row and column, counted from 0


@dataclass
class Survey:
    """What one sheet holds. Its size runs from A1 to the farthest filled cell."""

    height: int = 0
    width: int = 0
    uncalculated: list[Place] = field(default_factory=list)  # formulas with no stored value
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # first and last cells; .ods only
    errors: dict[Place, str] = field(default_factory=dict)  # as shown, such as "#DIV/0!"; .ods only

    def extend_to(self, row: int, column: int) -> None:
        self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)


_XLSX_CELL = rb'[<:]c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})"'
_XLSX_FILLED = re.compile(_XLSX_CELL + rb"[^<>]*(?<!/)>(?!</)")
_XLSX_UNCALCULATED = re.compile(
    rb"(<(?:\w+:)?c [^<>]*)><(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<>]*</(?:\w+:)?f>)"
    rb"(<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)
_BLOCK_OVERLAP = 10_000  # longer than a cell with the longest formula


def survey_xlsx(archive: zipfile.ZipFile) -> dict[str, Survey]:
    """Each sheet's survey, by its name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")).lstrip("/") for link in links}
    stored = {name.lower(): name for name in archive.namelist()}
    surveys = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        if part := stored.get(parts.get(link, "").lower()):
            surveys[sheet.get("name", "")] = _survey_xlsx_sheet(archive, part)
    return surveys


def _survey_xlsx_sheet(archive: zipfile.ZipFile, part: str) -> Survey:
    """Search the text, which is far quicker than parsing it. A sheet's stated size counts formatting."""
    survey, text = Survey(), b""
    with archive.open(part) as sheet:
        while block := sheet.read(2**20):
            text = text[-_BLOCK_OVERLAP:] + block
            if cells := _XLSX_FILLED.findall(text):
                widest = max(map(_column_number, {letters for letters, _ in cells}))
                survey.extend_to(int(cells[-1][1]) - 1, widest)
            if b"f>" not in text:  # no formula ends here
                continue
            for tag, empty_value in _XLSX_UNCALCULATED.findall(text):
                gave_empty_text = empty_value and b't="str"' in tag
                if not gave_empty_text and (cell := re.search(_XLSX_CELL, tag)):
                    survey.uncalculated.append((int(cell[2]) - 1, _column_number(cell[1])))
    return survey


def _column_number(letters: bytes) -> int:
    """A is 0, and AA is 26."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def survey_ods(archive: zipfile.ZipFile) -> dict[str, Survey]:
    walker = _OdsWalker()
    parser = expat.ParserCreate()
    parser.StartElementHandler = walker.start
    parser.CharacterDataHandler = walker.text
    with archive.open("content.xml") as content:
        parser.ParseFile(content)
    return walker.surveys


class _OdsWalker:
    """Keeps count of rows and columns, since an .ods writes a run of equal ones only once."""

    def __init__(self) -> None:
        self.surveys: dict[str, Survey] = {}
        self.survey = Survey()
        self.rows = self.columns = range(0)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self.columns = _next_run(self.columns, attributes.get("table:number-columns-repeated"))
            self._cell(attributes)
        elif tag == "table:table-row":
            self.rows = _next_run(self.rows, attributes.get("table:number-rows-repeated"))
            self.columns = range(0)
        elif tag == "table:table":
            self.survey = self.surveys.setdefault(attributes.get("table:name", ""), Survey())
            self.rows = range(0)

    def text(self, shown: str) -> None:
        if (place := (self.rows.start, self.columns.start)) in self.survey.errors:
            self.survey.errors[place] += shown.strip()

    def _cell(self, attributes: dict[str, str]) -> None:
        row, column = self.rows.start, self.columns.start
        has_value = "office:value-type" in attributes or "office:value" in attributes
        if has_value or "table:formula" in attributes:
            self.survey.extend_to(self.rows.stop - 1, self.columns.stop - 1)
        if "table:formula" in attributes and not has_value:
            self.survey.uncalculated.append((row, column))
        if attributes.get("calcext:value-type") == "error":
            self.survey.errors[row, column] = ""
        if (span := int(attributes.get("table:number-rows-spanned", 1))) > 1:
            self.survey.merged.append(((row, column), (row + span - 1, column)))


def _next_run(last: range, repeats: str | None) -> range:
    return range(last.stop, last.stop + int(repeats or 1))


# The kinds of record in an .xls. Each record of a cell with a value starts with its row and column.
_XLS_START_OF_SHEET = 0x0809
_XLS_PASSWORD = 0x002F
_XLS_RUN_OF_NUMBERS = 0x00BD  # which ends with its last column
_XLS_CELLS = frozenset({0x0006, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E, _XLS_RUN_OF_NUMBERS})


def survey_xls(path: Path) -> dict[str, Survey]:
    """The sheets' sizes. They are keyed by their order, since nothing else about them is needed."""
    with olefile.OleFileIO(str(path)) as container:
        records = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    surveys, at = [Survey()], 0
    while at + 4 <= len(records):
        kind, size = struct.unpack_from("<HH", records, at)
        if kind == _XLS_PASSWORD:  # the rest is encrypted, and the reader says so
            break
        if kind == _XLS_START_OF_SHEET:
            surveys.append(Survey())
        elif kind in _XLS_CELLS:
            row, column = struct.unpack_from("<HH", records, at + 4)
            if kind == _XLS_RUN_OF_NUMBERS:
                (column,) = struct.unpack_from("<H", records, at + 2 + size)
            surveys[-1].extend_to(row, column)
        at += 4 + size
    return {f"[{order}]": survey for order, survey in enumerate(surveys)}
