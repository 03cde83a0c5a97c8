import numpy as np
import pytest

from ageaudit.engine.errors import AuditError
from tests.support.frames import cases_of
from tests.support.simulate import simulate
from tests.support.tables import coverage


def test_absent_years_are_listed_and_unanswered_photos_counted():
    table = coverage(cases_of([3] * 12 + [5.5, 5], [*range(12), None, 6], [*range(12), 12, 12]))
    assert table[["group", "n", "subjects", "no_estimate", "thin"]].values.tolist() == [
        [3, 12, 12, 0, False],
        [4, 0, 0, 0, True],
        [5, 2, 1, 1, True],
    ]
    assert (table["more_subjects"] > 0).all()


def test_counts_need_no_estimates():
    table = coverage(cases_of([3, 3], [None, None], label_site=["a", None]), by="label.site")
    assert table[["group", "share", "more_subjects"]].values.tolist() == [
        ["a", 0.5, None],
        ["missing", 0.5, None],
    ]


def test_adding_the_subjects_asked_for_gives_the_precision():
    def row(subjects, seed):
        cases = simulate(np.full(subjects, 3), seed=seed, attributes=0)
        return coverage(cases.assign(**{"label.all": 1.0}), by="label.all", precision=0.2).iloc[0]

    margins = [row(100 + row(100, seed)["more_subjects"], seed + 50)["margin"] for seed in range(20)]
    assert np.mean(margins) == pytest.approx(0.2, rel=0.1)
    assert row(2000, 0)["more_subjects"] == 0


@pytest.mark.parametrize("precision", [0, -1, np.nan])
def test_an_impossible_precision_is_refused(precision):
    with pytest.raises(AuditError):
        coverage(cases_of([3], [3]), precision=precision)
