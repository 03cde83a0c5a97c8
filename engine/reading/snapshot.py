"""A study at one revision, as frames. Columns are read only when something asks for them."""

import json
import threading
from collections.abc import Collection, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from ageaudit.db import cases, exclusions, state
from ageaudit.db.connection import unchanging
from ageaudit.db.study_file import connect
from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.groups import SKIN_TONE, SUBJECT_NAME, with_skin_tone
from ageaudit.engine.reading import columns
from ageaudit.engine.reading.cache import Cache, pack_array, unpack_array
from ageaudit.engine.reading.columns import Array, Contents

_LIGHTNESS = "skin.lightness"
_BASICS = ("subject", "has_subject", "age_low", "age_high")


class Outdated(Exception):
    """The study moved on before all the columns were read."""


class Snapshot:
    def __init__(self, study: Path, cache: Cache, revision: int, *, rebuild: bool = False) -> None:
        self.revision = revision
        self.study = study
        self._cache = cache
        self._arrays: dict[str, Array] = {}
        self._lock = threading.RLock()
        self._edits = -1
        self._counted = np.zeros(0, dtype=bool)
        self._cores: dict[str | None, tuple[Array | slice, pd.DataFrame]] = {}
        self._tones: pd.Series | None = None
        if not rebuild and (packed := cache.get("contents", revision)):
            self.contents = Contents(**json.loads(packed))
        else:
            with connect(study) as db:
                self.contents, self._arrays = columns.build(db)
            cache.put(self._packed(), revision)

    def _packed(self) -> Iterator[tuple[str, bytes]]:
        for name, array in self._arrays.items():
            if not name.startswith(columns.LABEL):
                yield f"column {name}", pack_array(array)
        yield "contents", json.dumps(asdict(self.contents)).encode()  # Last, as the mark of a whole set.

    def array(self, name: str, *, keep: bool = True) -> Array:
        with self._lock:
            array = self._arrays[name] if name in self._arrays else self._load(name)
            if keep:
                self._arrays[name] = array
            return array

    def _load(self, name: str) -> Array:
        if not name.startswith(columns.LABEL):
            packed = self._cache.get(f"column {name}", self.revision)
            if packed is None:
                raise Outdated
            return unpack_array(packed)
        label_rows = self.array(columns.LABEL_ROWS)
        with connect(self.study) as db, unchanging(db):
            if state.revision(db).data != self.revision:
                raise Outdated
            return columns.label_array(db, name, label_rows, self.contents.first_id or 0)

    def attribute(self, name: str, rows: Array | slice = slice(None)) -> Any:
        return self.decoded(name, self.array(name)[rows])

    def decoded(self, name: str, values: Array) -> Any:
        """Part of an attribute's array, with a category's codes made into its levels."""
        if name not in self.contents.levels:
            return values
        return _category(values, self.contents.levels[name])

    def scale(self, provider: str | None) -> Scale:
        return Scale(*self.contents.scales.get(provider or "", ()))

    def counted(self, edits: int) -> Array:
        """Which photos enter analyses, given the exclusions as of `edits`."""
        with self._lock:
            if edits != self._edits:
                with connect(self.study) as db:
                    excluded = exclusions.case_ids(db)
                    if cases.first_id(db) != self.contents.first_id:
                        raise Outdated
                self._counted = self.array("usable") & ~np.isin(self.array("id"), excluded)
                self._edits, self._cores, self._tones = edits, {}, None
            return self._counted

    def cases(self, provider: str | None, edits: int, attributes: Collection[str] | None) -> pd.DataFrame:
        """The provider's cases with these attributes, or all. With no provider, every counted photo.

        The names of sources and subjects come only when `attributes` has `source` or `subject`.
        """
        with self._lock:
            counted = self.counted(edits)
            if provider not in self._cores:
                self._cores[provider] = self._core(provider, counted)
            rows, core = self._cores[provider]
            basics: dict[str, Any] = {name: core[name] for name in core.columns}
            names = [name for name in self.contents.kinds if attributes is None or name in attributes]
            more = {name: self.attribute(name, rows) for name in names}
            if _LIGHTNESS in names:
                more[SKIN_TONE] = self._skin_tones(counted).reindex(core.index).array
            if attributes and "source" in attributes:
                more["source"] = _category(self.array("source")[rows], self.contents.sources)
            if attributes and "subject" in attributes:
                codes = np.where(core["has_subject"], core["subject"], -1)
                more[SUBJECT_NAME] = _category(codes, orjson.loads(self.array("subject_names").tobytes()))
        return pd.DataFrame(basics | more, core.index, copy=False)

    def _core(self, provider: str | None, counted: Array) -> tuple[Array | slice, pd.DataFrame]:
        if provider is None:
            keep, answers = counted, np.full((4, len(counted)), np.nan)
        else:
            answers = self.array(f"answers:{provider}")
            keep = counted & (answers[0] == 1)
        rows = slice(None) if keep.all() else np.flatnonzero(keep)
        given = dict(zip(("estimate", "estimate_low", "estimate_high"), answers[1:, rows], strict=True))
        scale = self.scale(provider)
        if not scale.is_age:
            answer = given["estimate"]
            given[scale.gives], given["estimate"] = answer, np.full_like(answer, np.nan)
            given["over"] = np.full_like(answer, scale.over)
        basics = {name: self.array(name)[rows] for name in _BASICS}
        return rows, with_errors(pd.DataFrame(basics | given, self.array("id")[rows], copy=False))

    def _skin_tones(self, counted: Array) -> pd.Series:
        """The thirds are the whole study's, so a photo is in the same one for every provider and filter."""
        if self._tones is None:
            lightness = pd.DataFrame({_LIGHTNESS: self.array(_LIGHTNESS)[counted]}, self.array("id")[counted])
            self._tones = with_skin_tone(lightness)[SKIN_TONE]
        return self._tones


def _category(codes: Array, levels: list[str]) -> Any:
    return pd.Categorical.from_codes(codes, pd.Index(levels), validate=False)
