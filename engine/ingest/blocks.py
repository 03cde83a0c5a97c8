"""Parsing the rows of a delimited table with pandas, two blocks of lines at a time."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd
from pandas.errors import ParserError

from ageaudit.engine.ingest.cells import UNKNOWNS
from ageaudit.engine.threads import side_by_side

BLOCK_CHARACTERS = 8 * 2**20

_UNKNOWNS = ("NaN", *(spell(word) for word in UNKNOWNS for spell in (str.lower, str.upper, str.title)))


class Block(NamedTuple):
    rows: pd.DataFrame
    """Its columns are numbered from 0."""
    has_row_of_several_lines: bool


@dataclass(frozen=True)
class Parser:
    separator: str
    width: int
    numeric: list[int]
    """These columns are parsed as numbers at once: a million rows would not fit in memory as text."""
    decimal: str

    def blocks(self, stream: TextIO, first_row: int) -> Iterator[Block]:
        """The rest of the stream, with its rows numbered from `first_row`. Raises `ParserError`."""
        texts = iter(lambda: (stream.read(BLOCK_CHARACTERS) + stream.readline()).encode(), b"")
        unfinished: list[bytes] = []  # The blocks since a quotation that has not ended yet.
        for text, parsed in side_by_side(lambda text: (text, self._parse(text)), texts):
            if unfinished:
                unfinished.append(text)
                if b'"' not in text:
                    continue
                parsed = self._parse(b"".join(unfinished))
            if isinstance(parsed, Block):
                parsed.rows.index = pd.RangeIndex(first_row, first_row + len(parsed.rows))
                first_row, unfinished = first_row + len(parsed.rows), []
                yield parsed
            elif "EOF inside string" in str(parsed):
                unfinished = unfinished or [text]
            else:
                raise parsed
        if unfinished:
            raise ParserError("a quotation never ends")

    def _parse(self, text: bytes) -> Block | ParserError:
        """An error is returned, since it means nothing if the block turns out to start inside a quotation."""
        # pandas would take any spare cells in its first row for an index, so that row is one of our own.
        empty_row = f"{self.separator * (self.width - 1)}\n".encode()
        try:
            rows = pd.read_csv(
                io.BytesIO(empty_row + text),
                sep=self.separator,
                names=range(self.width),
                dtype={at: object for at in range(self.width) if at not in self.numeric},
                decimal=self.decimal,
                keep_default_na=False,
                na_values=dict.fromkeys(self.numeric, _UNKNOWNS),  # type: ignore[arg-type]
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )[1:]
        except ParserError as error:
            return error
        return Block(rows, len(rows) < _count(text, "\n") + (not text.endswith(b"\n")))


def count_lines(path: Path) -> int:
    """Counted in the bytes, which is much quicker than decoding them. Lines end in LF, CR or both."""
    feeds = returns = 0
    with path.open("rb") as stream:
        while data := stream.read(2**20):
            feeds, returns = feeds + _count(data, "\n"), returns + _count(data, "\r")
    return max(feeds, returns)


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))
