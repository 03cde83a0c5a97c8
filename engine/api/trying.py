"""Trying a provider on one photo."""

from contextlib import nullcontext
from pathlib import Path

from ageaudit.db.study_file import connect
from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.paths import absolute
from ageaudit.engine.steps.trial import Trial

_USUAL = JobOptions()


class Trying(ReadableStudy):
    def try_provider(
        self,
        provider: GivenProvider,
        photo: str | Path,
        *,
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
    ) -> Trial:
        """Ask a provider about one photo. The study need not exist, and nothing is written to it.

        Args:
            provider: A spec such as `api:vendor.toml`, a name in the study, or a function.
            photo: The photo's file.
            options: A remote provider needs `JobOptions(allow_upload=True)`.
            watcher: Is told any notes, such as that an attribute's path matches nothing.

        Returns:
            The `outcome` and its `reason`; the `estimate`, `low`, `high`, `score` or `decision`; the
            `attributes`; and a remote provider's `reply`.
        """
        from ageaudit.engine.jobs import trial

        with connect(self.path) if self.exists() else nullcontext() as db:
            chosen = trial.choose(db, provider, options)
        return trial.try_provider(chosen, absolute(photo), options, watcher or Watcher())
