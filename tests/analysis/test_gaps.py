import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.proportion import confint_proportions_2indep

from ageaudit import Study
from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.gaps import gap_interval
from ageaudit.engine.tables.display import shown
from tests.benchmarks.intervals import no_gap
from tests.support.frames import afad, cases_of
from tests.support.tables import rows_of

gaps = rows_of("gaps")


def mixed(people=600, photos=3, *, added=0.0):
    """Group `b` is older, and errors grow with age. Its estimates are `added` years higher."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(people), rng.integers(1, 2 * photos, people))
    group = rng.choice(["a", "b", "c"], people)[subjects]
    ages = np.floor(8 + 25 * rng.beta(np.where(group == "b", 4, 2), 2))
    errors = (rng.normal(0, 1, people)[subjects] + rng.normal(0, 1, len(subjects))) * ages / 8
    return cases_of(ages, ages + errors + added * (group == "b"), subjects, label_x=group.tolist())


def regression(cases, metric, in_group, weights=1.0):
    outcomes = {
        "mae": cases["absolute"],
        "bias": cases["error"],
        "minors_passed": (cases["estimate"] >= 18).astype(float).where(cases["age"] < 18),
        "adults_challenged": (cases["estimate"] < 18).astype(float).where(cases["age"] >= 18),
    }
    frame = cases.assign(y=outcomes[metric], x=in_group.astype(float), w=weights).dropna(subset="y")
    model = smf.wls("y ~ x + C(age)", frame, weights=frame["w"])
    return model.fit(cov_type="cluster", cov_kwds={"groups": frame["subject"]})


def test_gaps_equal_a_regression_with_a_fixed_effect_for_each_age():
    cases = mixed(added=1.5)
    table = gaps(cases, by="label.x")
    assert len(table) == 12
    for row in table.itertuples():
        fit = regression(cases, row.metric, cases["label.x"] == row.group)
        assert row.gap == pytest.approx(fit.params["x"]) == pytest.approx(row.value - row.others_value)
        low, high = fit.conf_int().loc["x"]
        if row.metric in ("mae", "bias"):
            assert (row.low, row.high) == pytest.approx((low, high), abs=0.08 * (high - low))
        else:
            assert high - low < row.high - row.low < 2 * (high - low)


def test_each_person_once():
    cases = mixed(added=1.5)
    pair = cases[cases["label.x"] != "c"]
    table = gaps(pair, by="label.x", per_person=True).query("metric == 'bias' and group == 'b'")
    assert table["against"].tolist() == ["a"]
    weights = 1 / pair.groupby("subject")["age"].transform("size")
    assert set(pair["age"][pair["label.x"] == "a"]) >= set(range(12, 32))
    expected = regression(pair, "bias", pair["label.x"] == "b", weights).params["x"]
    assert table["gap"].iloc[0] == pytest.approx(expected, abs=0.01)
    assert table["low"].iloc[0] < 1.5 < table["high"].iloc[0]


def test_at_one_age_a_rate_is_close_to_newcombes_interval():
    events = [*(np.arange(200) < 30), *(np.arange(300) < 12)]
    gap = gap_interval(events, np.arange(500) < 200, np.zeros(500), np.arange(500), is_rate=True)
    expected = confint_proportions_2indep(30, 200, 12, 300, method="newcomb")
    assert (gap.low, gap.high) == pytest.approx(expected, abs=0.005)


def test_no_events_in_a_small_group_do_not_rule_out_a_gap():
    gap = gap_interval(np.zeros(520), np.arange(520) < 20, np.zeros(520), np.arange(520), is_rate=True)
    assert gap.value == 0 and gap.high == pytest.approx(1 - 0.025 ** (1 / 20))


def test_an_error_that_follows_age_alone_gives_a_raw_gap_and_no_other():
    cases = mixed()
    table = gaps(with_errors(cases.assign(estimate=cases["age"] * 1.2)), by="label.x")
    assert table["gap"].abs().max() < 1e-12
    assert table.query("metric == 'mae' and group == 'b'")["raw_gap"].iloc[0] > 0.5


@pytest.mark.parametrize("design", ["82 x 12", "200 x 1"])
def test_a_pure_age_mix_gives_no_gap(design):
    shares = no_gap(design, 300)
    assert shares.min() >= 0.92, shares


def test_too_little_to_compare_is_said():
    cases = cases_of([5, 5, 5, 9, 30, 30], [6, 9, 5, 9, 31, 2], label_x=["a", "b", "b", "c", None, "a"])
    table = gaps(cases, by="label.x").query("metric == 'mae'")
    assert table["group"].tolist() == ["a", "b", "c"] and table["low"].isna().all()
    assert table["gap"].tolist()[:2] == [-1, 1]
    assert [row[3] for row in shown("gaps", table).rows] == ["too few people"] * 2 + ["no shared age"]


@pytest.mark.parametrize("options", [{"by": "age"}, {"by": "subject"}])
def test_groups_that_have_no_gap_are_refused(options):
    with pytest.raises(AuditError):
        gaps(mixed(20), **options)


def test_published_estimates_hide_a_gap_behind_the_age_mix(data):
    cases, _ = afad(data)
    row = gaps(cases, by="label.gender").iloc[0]
    expected = regression(cases, "mae", cases["label.gender"] == "female")
    assert (row["low"], row["high"]) == pytest.approx(tuple(expected.conf_int().loc["x"]), abs=0.002)
    assert abs(row["raw_gap"]) < 0.02 and row["low"] > 0.1


def test_a_headline_claims_no_more_than_the_ages_and_the_figures_show(tmp_path):
    def headline(name, ages, estimates, older):
        study = Study(tmp_path / f"{name}.db")
        files = [f"{number}.jpg" for number in range(len(ages))]
        table = pd.DataFrame({"file": files, "age": ages, "guess": estimates, "beard": older.astype(int)})
        study.import_table(table, estimates="guess")
        return [line.text for line in study.table("gaps", {"by": "label.beard"}).headline]

    rng = np.random.default_rng(0)
    ages = rng.uniform(10, 35, 600)
    older = ages + rng.normal(0, 3, 600) > 16
    [constant] = headline("constant", ages.astype(int), np.full(600, 20), older)
    assert constant.startswith("At the same age, no group is shown to fare worse")
    in_ranges = headline("ranges", np.where(ages < 18, "10-17", "18-34"), ages + 3, older)
    assert in_ranges and all(line.startswith("Within the same age range,") for line in in_ranges)
