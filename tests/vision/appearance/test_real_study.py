"""A whole study with the real model."""

from ageaudit import JobOptions
from tests.support.lab import Lab


def test_results_do_not_depend_on_the_workers(tmp_path, models, model_folder):
    tables = []
    for workers in (1, 2):
        lab = Lab(tmp_path / str(workers))
        lab.draw(6)
        options = JobOptions(workers=workers, models=models)
        lab.study.run(lab.photos, appearance=True, providers="reference", options=options)
        matches = lab.study.describe("hat", "wearing a hat", models=models)
        tables.append((lab.study.photos().to_csv(), matches.to_csv()))
        assert len(matches) == 6
    assert tables[0] == tables[1]
