"""A criteria file is read as it was meant, or refused with the cause."""

import hashlib
import re

import pytest

from ageaudit.engine.criteria import Limit, example_text, read_criteria
from ageaudit.engine.errors import AuditError

MAE = '[[limit]]\nmetric = "mae"\nmax = 3\n'
RATE = '[[limit]]\nmetric = "minors_passed"\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "lab.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_criteria(path)

    return read


def test_every_key_is_read(read):
    text = """
        legal_age = 21
        threshold = 28.0
        per_person = true
        max_unanswered = "2%"
        [about]
        lab = "[bold]Lab[/] <b>"
        client = ""
        report_date = 2026-03-01
        [[limit]]
        name = "Clause 4"
        metric = "minors_passed"
        ages = "18 - 20, 16-17"
        by = ["label.sex", "skin_tone"]
        where = "face.blur < 0.5"
        tries = 3
        max = 0.05
        [[limit]]
        metric = "bias_change"
        baseline = "old"
        per_person = false
        max = 0.5
    """
    criteria = read(text)
    assert (criteria.legal_age, criteria.threshold, criteria.max_unanswered) == (21, 28, 0.02)
    assert criteria.about_titled == [("Tested by", "[bold]Lab[/] <b>"), ("Report date", "2026-03-01")]
    assert criteria.limits == (
        Limit(
            name="Clause 4",
            metric="minors_passed",
            ages="16-20",
            by=("label.sex", "skin_tone"),
            where=("face.blur < 0.5",),
            tries=3,
            per_person=True,
            max=0.05,
        ),
        Limit(metric="bias_change", baseline="old", max=0.5),
    )
    assert criteria.sha256 == hashlib.sha256(text.encode()).hexdigest()
    assert len({criteria, read(text)}) == 1


@pytest.mark.parametrize("written", ["0.007", '"0.7%"', '" 0.7 % "', '"0.007"', "7e-3"])
def test_a_share_may_be_written_in_several_ways(read, written):
    assert read(f"{RATE}max = {written}").limits[0].max == 0.007


def test_a_file_is_read_as_editors_save_it(read):
    assert read(b"\xef\xbb\xbf" + MAE.replace("\n", "\r\n").encode()).limits == read(MAE).limits
    assert read(MAE.replace("[[limit]]", "[limit]")).limits == read(MAE).limits
    assert read(MAE.replace("mae", "MAE")).limits == read(MAE).limits
    assert read(f"{MAE}ages = 17").limits[0].ages == "17"


def test_the_labs_own_limit_on_unanswered_photos_is_not_undercut(read):
    assert read('[[limit]]\nmetric = "unanswered"\nmax = 0.1').max_unanswered == 0.1
    assert read('[[limit]]\nmetric = "unanswered"\nmax = 0.01').max_unanswered == 0.05
    assert read('[[limit]]\nmetric = "unanswered"\nages = "0-2"\nmax = 0.5').max_unanswered == 0.05


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "there is no [[limit]]"),
        ("threshold = 25\nlimit = []", "there is no [[limit]]"),
        (MAE.replace("limit", "limits"), "Did you mean limit?"),
        ("treshold = 25\n" + MAE, "Did you mean threshold?"),
        (MAE + MAE + 'age = "17"', "limit 2: there is no key 'age'. Did you mean ages?"),
        (MAE + "threshold = 25", "`threshold` does not belong here. Move it to the top"),
        ("[about]\nlegal_age = 21\n" + MAE, "under [about]: `legal_age` does not belong here"),
        ('[about]\nmetric = "mae"\n' + MAE, "Put it under a line that reads [[limit]]"),
        ('metric = "mae"\nmax = 3', "Put it under a line that reads [[limit]]"),
        ("[about]\nversion = 2.10\n" + MAE, "`version` must be text"),
        ("[[limit]]\nmax = 3", "there is no `metric`"),
        (MAE.replace("mae", "minor_passed"), "no metric 'minor_passed'"),
        (MAE.replace("mae", "fpr"), "there is no metric 'fpr'. Choose from minors_passed"),
        (RATE, "there is no `max`"),
        (RATE + "max = 5", 'five in a hundred is 0.05, or "5%"'),
        (RATE + "max = 1", "`max` cannot be 1"),
        (RATE + "max = 5%", "not valid TOML"),
        (RATE + "max = 0,05", "numbers take a point"),
        (RATE + "max = 0", "No number of photos can show that"),
        (RATE + "max = -0.1", "`max` cannot be -0.1"),
        (RATE + "max = nan", "`max` cannot be nan"),
        (RATE + "max = true", "`max` cannot be true"),
        (RATE + 'max = 0.05\nages = "13-18"', "Minors are under the legal age, 18"),
        (RATE + "max = 0.05\ntries = 0", "`tries` cannot be 0"),
        (RATE.replace("minors_passed", "adults_challenged") + 'max = 0.1\nages = "16+"', "Start at 18"),
        (MAE.replace("3", '"5%"'), "Give a number of years"),
        (MAE.replace("3", "inf"), "Give a number of years"),
        (MAE + "ages = [13, 17]", "Give whole years in quotes"),
        (MAE + 'ages = "17-13"', "run backwards"),
        (MAE + "tries = 2", "mae has no `tries`"),
        (MAE + 'baseline = "old"', 'use metric = "mae_change"'),
        (MAE + 'per_person = "yes"', "Give true or false"),
        (MAE + 'by = "subject"', "use per_person = true"),
        (MAE.replace("mae", "mae_gap"), "a gap is between groups"),
        (MAE.replace("mae", "mae_gap") + 'by = "age_band"', "its groups cannot be ages"),
        ("legal_age = 17.5\n" + MAE, "`legal_age` cannot be 17.5"),
        (MAE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named(read, text, cause):
    with pytest.raises(AuditError, match=re.escape(cause)):
        read(text)


def test_the_example_is_valid_with_and_without_its_commented_lines(read):
    assert len(read(example_text()).limits) == 5
    uncommented = re.sub(r"^# (?=\w+ = |\[\[)", "", example_text(), flags=re.MULTILINE)
    criteria = read(uncommented)
    assert [limit.metric for limit in criteria.limits[5:]] == ["mae_gap", "mae_change"]
    assert criteria.limits[0].tries == 3
