"""The demo: the drawn cohort, audited through the ordinary pipeline."""

import hashlib
import tempfile
from pathlib import Path

import platformdirs

from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.study import Study
from ageaudit.engine.synthetic import DEMO_PROVIDERS

STRESS_SAMPLE = 24


def demo_path() -> Path:
    """The study in the user's cache. Each version of the demo has a folder of its own."""
    source = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return (
        platformdirs.user_cache_path("ageaudit")
        / f"demo-{hashlib.sha256(source).hexdigest()[:8]}"
        / "demo.db"
    )


def audit_demo(path: Path | None = None, *, options: JobOptions, watcher: Watcher) -> Study:
    """Draw the photos if they are not there yet, and do whatever the study still lacks."""
    photos = demo_path().with_name("photos")
    if not photos.is_dir():
        from ageaudit.engine.demo.cohort import write_cohort

        watcher.note("Drawing the cohort.")
        photos.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=photos.parent) as scratch:
            write_cohort(Path(scratch, "photos")).parent.rename(photos)  # Whole, or not at all.
    study = Study.open(path or demo_path())
    study.run(
        photos, labels=photos / "labels.csv", providers=DEMO_PROVIDERS, options=options, watcher=watcher
    )
    study.stress(sample=STRESS_SAMPLE, provider=DEMO_PROVIDERS, options=options, watcher=watcher)
    return study
