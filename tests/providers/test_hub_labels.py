"""How a model's labels are read, and how its probabilities become an answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.providers.hub.labels import outputs_of, read_label

FAIRFACE = ["0-2", "3-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "more than 70"]


def outputs(labels, **config):
    return outputs_of({"id2label": {str(n): label for n, label in enumerate(labels)}, **config}, "the model")


def answer(labels, probabilities):
    return outputs(labels).answer(np.log(np.maximum(probabilities, 1e-300)))


@pytest.mark.parametrize(
    ("label", "band"),
    [
        ("0-2", (0, 2)),
        ("06-07", (6, 7)),
        ("01", (1, 1)),
        ("more than 70", (70, 120)),
        ("more_than_70", (70, 120)),
        ("70+", (70, 120)),
        ("70plus", (70, 120)),
        ("age 80 +", (80, 120)),
        ("age_70_plus", (70, 120)),
        ("age_20_29", (20, 29)),
        ("AGE-20-29", (20, 29)),
        ("age20", (20, 20)),
        ("Ages: 3 to 9", (3, 9)),
        ("Child 0-12", (0, 12)),
        ("Middle Age 45-64", (45, 64)),
        ("middle-aged (45-64)", (45, 64)),
        ("Aged 65+", (65, 120)),
        ("(25, 32)", (25, 32)),
        ("(8-12)", (8, 12)),
        ("25 years old", (25, 25)),
        ("0-6 months", (0, 0.5)),
        ("30s", (30, 39)),
        ("under_18", (0, 17)),
        ("over18", (18, 120)),
        *(
            (other, None)
            for other in ("LABEL_3", "class_20", "adult", "", "not over 18", "male 20-29", "5 kg")
        ),
    ],
)
def test_labels(label, band):
    assert read_label(label) == band


@pytest.mark.parametrize(
    ("labels", "config", "message"),
    [
        ([f"LABEL_{n}" for n in range(9)], {}, "not ages: `LABEL_0`.* and 6 more.*id2label"),
        ([], {}, "not ages: `LABEL_0`, `LABEL_1`"),
        (["young", "middle", "old"], {}, "not ages: `young`"),
        (["0-2", "3-9", "no face"], {}, "not ages: `no face`"),
        ([str(n) for n in range(9)], {}, "not ages: `0`"),
        (["0-20", "10-30", "31+"], {}, "overlap: 0-20 and 10-30"),
        (["20", "20", "30"], {}, "overlap"),
        (["nsfw"], {}, "nothing says that it is an age"),
        (["image_quality"], {"problem_type": "regression"}, "nothing says"),
        (["LABEL_0"], {"problem_type": "multi_label_classification"}, "nothing says"),
        (FAIRFACE, {"problem_type": "multi_label_classification"}, "does not choose one age"),
    ],
)
def test_what_is_not_ages_is_refused(labels, config, message):
    with pytest.raises(AuditError, match=message):
        outputs(labels, **config)


@pytest.mark.parametrize(
    ("labels", "probabilities", "expected"),
    [
        (["0-2", "3-9", "10-19"], [0, 0, 1], (14.5, 10, 19)),
        # The median lies a third of the way through the middle band's probability.
        (["10-19", "0-2", "3-9"], [0.1, 0.3, 0.6], (5, 3, 9)),
        # The median lies in 3-9, but users of the model are told 10-19.
        (["0-2", "3-9", "10-19"], [0.3, 0.3, 0.4], (10, 10, 19)),
        (FAIRFACE, [0] * 8 + [1], (74.5, 70, 120)),
        (["0-10", "10-20", "20-30"], [0, 1, 0], (15, 10, 20)),
        (["15", "16", "17"], [0.2, 0.5, 0.3], (16, None, None)),
    ],
)
def test_the_range_is_the_likeliest_band_and_the_estimate_is_the_median_within_it(
    labels, probabilities, expected
):
    result = answer(labels, probabilities)
    assert (result.estimate, result.low, result.high) == pytest.approx(expected)
    assert result.attributes == {"confidence": pytest.approx(max(probabilities))}


@given(st.lists(st.floats(-1000, 1000), min_size=9, max_size=9))
def test_the_estimate_never_leaves_the_models_own_answer(logits):
    result = outputs(FAIRFACE).answer(np.array(logits))
    assert result.low <= result.estimate <= min(result.high, 79)
    assert logits[[read_label(label).low for label in FAIRFACE].index(result.low)] == pytest.approx(
        max(logits)
    )


def test_two_classes_are_a_score():
    result = answer(["18+", "under 18"], [0.8, 0.2])
    assert (result.estimate, result.score, result.over) == (None, pytest.approx(0.8), 18)


@pytest.mark.parametrize("label", ["LABEL_0", "age", "apparent_age"])
def test_one_output_is_an_age(label):
    regression = outputs([label])
    assert regression.answer(np.array([7.25])).estimate == 7.25
    assert regression.answer(np.array([400.0])).outcome == "failed"
