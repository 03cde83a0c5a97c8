"""What every table promises: fixed columns, plain values, and no dependence on the order of the photos."""

import json

import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.cases.frame import with_errors
from tests.support.frames import shuffled
from tests.support.simulate import simulate, worsen
from tests.support.tables import (
    accuracy,
    check,
    compare,
    compare_gates,
    correlation_summary,
    correlations,
    coverage,
    error_histogram,
    gate,
    outliers,
    rows_of,
    safe_threshold,
)

pytestmark = pytest.mark.filterwarnings("error")

TABLES = {
    "accuracy": accuracy,
    "accuracy by age": lambda cases: accuracy(cases, by="age"),
    "accuracy by number": lambda cases: accuracy(cases, by="label.patchy_8"),
    "accuracy by skin tone": lambda cases: accuracy(cases, by="skin_tone"),
    "histogram": lambda cases: error_histogram(cases, signed=True),
    "correlations": correlations,
    "spearman": lambda cases: correlations(cases, method="spearman", errors="high"),
    "summary": lambda cases: correlation_summary(correlations(cases)),
    "outliers": outliers,
    "influence": lambda cases: outliers(cases, attribute="label.flag"),
    "coverage": coverage,
    "coverage by level": lambda cases: coverage(cases, by="label.kind_10"),
    "gate": gate,
    "gate by age": lambda cases: gate(cases, thresholds=[21], by="age"),
    "accuracy per person": lambda cases: accuracy(cases, by=["age_band", "label.flag"], per_person=True),
    "gate with tries": lambda cases: gate(cases, by="label.flag", tries=2, per_person=True),
    "gaps": lambda cases: rows_of("gaps")(cases, by="label.kind_10"),
    "gaps per person": lambda cases: rows_of("gaps")(cases, by="label.flag", per_person=True),
    "tradeoff": lambda cases: rows_of("tradeoff")(cases, by="label.flag", per_person=True),
    "safe threshold": lambda cases: safe_threshold(cases, target=0.5),
    "compare": lambda cases: compare(cases, worsen(cases, cases["label.flag"])),
    "compare by age": lambda cases: compare(cases, worsen(cases, 1), by="age"),
    "compare gates": lambda cases: compare_gates(cases, worsen(cases, 1)),
    "check": lambda cases: check(cases, max_mae=3, threshold=25, max_minors_passed=0.1),
}
CASES = simulate(np.tile([1, 2, 9], 50), seed=0, attributes=11)
AWKWARD = {
    "no photos": CASES[:0],
    "one photo": CASES[:1],
    "two photos": CASES[:2],
    "one subject": CASES.assign(subject=0),
    "no estimates": with_errors(CASES.assign(estimate=np.nan)),
    "no errors": with_errors(CASES.assign(estimate=CASES["age"])),
    "ranges": with_errors(
        CASES.assign(age_low=CASES["age"] // 10 * 10, age_high=CASES["age"] // 10 * 10 + 9)
    ),
}


@pytest.mark.parametrize("table", TABLES)
def test_order_and_numbering_do_not_matter(table):
    pd.testing.assert_frame_equal(TABLES[table](shuffled(CASES)), TABLES[table](CASES), rtol=1e-9)


@pytest.mark.parametrize("table", TABLES)
def test_awkward_data_gives_the_same_columns_of_plain_values(table):
    columns = list(TABLES[table](CASES))
    for name, cases in AWKWARD.items():
        result = TABLES[table](cases)
        assert list(result) == columns, name
        assert "Infinity" not in json.dumps(result.to_dict("records")), name
