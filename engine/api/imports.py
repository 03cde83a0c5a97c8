"""Bringing in answers that were made elsewhere."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ageaudit.engine.api.filling import RECOGNISE, Filling, GivenTable, as_table, as_tables
from ageaudit.engine.cases.selection import as_list
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs.options import Watcher
from ageaudit.engine.paths import absolute


class Imports(Filling):
    def import_table(
        self,
        table: GivenTable,
        *,
        estimates: str | Sequence[str] = (),
        decisions: str | Sequence[str] = (),
        scores: str | Sequence[str] = (),
        over: float | None = None,
        reverse: bool = False,
        labels: GivenTable | Sequence[GivenTable] | None = None,
        label_options: LabelOptions = RECOGNISE,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Add ready-made answers. Importing a table again replaces the rows that it brought before.

        Args:
            table: A file or a data frame, with a row for each photo.
            estimates: Its columns of estimates, each as `[NAME=]COLUMN`. Each becomes a provider.
            decisions: Likewise, its columns of yes or no, where yes means old enough.
            scores: Likewise, its columns of scores, where higher means older.
            over: The age that the decisions and scores are about, such as 18.
            reverse: A yes or a higher score means younger. Such scores are stored with a minus sign.
            labels: One or more tables of true ages, if neither `table` nor the study has them.
            label_options: How to read the ages, where that is not recognised.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `status`, with the columns `stage`, `outcome` and `count`.
        """
        from ageaudit.engine.jobs.imports import import_table
        from ageaudit.engine.jobs.named_columns import named_columns

        import_table(
            self.path,
            as_table(table),
            columns=named_columns(
                {"age": as_list(estimates), "decision": as_list(decisions), "score": as_list(scores)},
                over,
                reverse=reverse,
            ),
            labels=as_tables(labels),
            options=label_options,
            watcher=watcher or Watcher(),
            finish=self._fill_cache,
        )
        return self.status()

    def import_responses(
        self,
        path: str | Path,
        *,
        service: str,
        labels: GivenTable | Sequence[GivenTable] | None = None,
        label_options: LabelOptions = RECOGNISE,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Add a service's saved responses.

        Args:
            path: A folder of JSON files named after the photos, or a file of JSON Lines.
            service: `[NAME=]aws` or `[NAME=]azure`.
            labels: One or more tables of true ages, if the study lacks them.
            label_options: How to read those, where that is not recognised.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `status`, with the columns `stage`, `outcome` and `count`.
        """
        from ageaudit.engine.jobs.imports import import_responses

        import_responses(
            self.path,
            absolute(path),
            service=service,
            labels=as_tables(labels),
            options=label_options,
            watcher=watcher or Watcher(),
            finish=self._fill_cache,
        )
        return self.status()
