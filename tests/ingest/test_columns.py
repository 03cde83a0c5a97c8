import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.errors import AuditError


def table(**columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame({"file": [f"{n}.jpg" for n in range(rows)], "age": 5} | columns).to_csv(index=False)


def test_ages_estimates_and_identifiers_are_no_attributes(read):
    random = np.random.default_rng(0)
    age = random.integers(1, 19, 200)
    labels = read(
        table(
            age=age,
            model_a=age + 1,
            model_b=random.uniform(5, 25, 200),
            pred_ordinal=random.uniform(20, 60, 200),
            resnet=age + random.uniform(0, 5, 200),
            ApparentAge=age,
            abs_error=1,
            scan_id=range(200),
            token=[f"t{n}" for n in range(200)],
            uploaded="2020-01-02",
            height=70 + 6 * age,
            pred_confidence=random.random(200),
            pred_gender="f",
            skin_type=random.integers(1, 7, 200),
            image_quality=random.uniform(0, 20, 200),
        ),
        estimates=["model_a"],
    )
    kept = ["height", "pred_confidence", "pred_gender", "skin_type", "image_quality"]
    assert labels.attributes.columns.tolist() == [f"label.{name}" for name in kept]
    assert "Left out as identifiers: 'scan_id'." in labels.notes


def test_codes_keep_their_spelling(read):
    labels = read(table(site=["01", "02"], camera_id=[7, 8]), categories=("camera_id",))
    assert labels.attributes.to_numpy().tolist() == [["01", "7"], ["02", "8"]]


def test_thousands_need_evidence(read):
    assert read(table(size=["1,234", "999"], yaw=[0.5, 1])).attributes["label.size"].tolist() == [1234, 999]
    assert read(table(size=["1,234", "0,5"])).attributes["label.size"].tolist() == [1.234, 0.5]
    unclear = read(table(size=["1,234", "999"]))
    assert unclear.attributes.columns.empty
    assert "decimals or thousands: 'size'" in unclear.notes[-1]


def test_a_mark_of_failure_does_not_hide_a_column_of_numbers(read):
    for numbers in ([str(-n) for n in range(30)], [f"({n})" for n in range(30)]):
        labels = read(table(yaw=numbers + ["no face"] * 30))
        assert labels.attributes["label.yaw"].dropna().tolist() == [-n for n in range(30)]
        assert any("'no face' is read as missing (30 rows)" in note for note in labels.notes)


@pytest.mark.parametrize(
    ("columns", "subjects"),
    [
        ({"person_id": [1, 2, 3], "person_name": ["a", "a", "b"]}, ["a", "a", "b"]),
        ({"person_id": [1, 1, 2], "person_name": ["a", "a", "a"]}, ["1", "1", "2"]),
        ({"id": [1, 1, 2]}, ["1", "1", "2"]),
        ({"id": [1, 2, 3]}, [None] * 3),
        ({"subject": ["a", "unknown", ""]}, ["a", None, None]),
    ],
)
def test_the_subject_column(read, columns, subjects):
    labels = read(table(**columns))
    assert labels.rows["subject"].tolist() == subjects
    assert labels.attributes.columns.empty


def test_the_true_age_is_preferred_and_an_estimate_is_never_it(read):
    assert read(table(real_age=[9])).rows["age_low"].tolist() == [9]
    assert read("file,Age at time of photo\na.jpg,9\n").rows["age_low"].tolist() == [9]
    labels = read("file,age\na.jpg,9\n", estimates=["Age"], need_age=False)
    assert labels.rows["outcome"].tolist() == ["unlabelled"]
    assert labels.estimates["Age"].tolist() == [9]


def test_only_a_plausible_age_is_an_estimate(read):
    labels = read(table(m=["0", "12,5", "9 years", "", "NA", "-1", "900", "9-3", "failed"]), estimates=["m"])
    assert labels.estimates["m"].dropna().tolist() == [0, 12.5, 9]
    assert labels.estimate_problems["m"].notna().tolist() == [False] * 5 + [True] * 4
    with pytest.raises(AuditError, match="holds no estimates"):
        read(table(m=["male"]), estimates=["m"])


@pytest.mark.parametrize("step", [1, -1])
def test_a_file_listed_twice_in_either_order(read, step):
    lines = [
        *("same.jpg,5,s,f,true,6", "./same.jpg,5.0,s,m,true,6"),
        *("differs.jpg,5,s,f,true,6", "differs.jpg,6,s,f,false,7"),
        *("gap.jpg,,,,,oops", "gap.jpg,7,t,m,false,8"),
        *("bad.jpg,-1,s,f,true,6", "bad.jpg,,s,f,true,6"),
        *("neither.jpg,,s,f,true,6", "neither.jpg,NA,s,f,true,6"),
    ]
    labels = read("\n".join(["file,age,subject,sex,hat,m", *lines[::step]]), estimates=["m"])
    whole = (
        pd.concat([labels.rows, labels.attributes, labels.estimates], axis=1).set_index("file").astype(object)
    )
    shown = (
        whole[["outcome", "age_low", "subject", "label.sex", "label.hat", "m"]].fillna("").T.to_dict("list")
    )
    assert shown == {
        "same.jpg": ["ok", 5, "s", "", True, 6],
        "differs.jpg": ["conflict", "", "s", "f", "", ""],
        "gap.jpg": ["ok", 7, "t", "m", False, 8],
        "bad.jpg": ["bad_label", "", "s", "f", True, 6],
        "neither.jpg": ["unlabelled", "", "s", "f", True, 6],
    }
    assert labels.rows["file"][labels.estimate_problems["m"].notna()].tolist() == ["differs.jpg"]
    assert labels.attributes.dtypes.astype(str).tolist() == ["category", "boolean"]


def test_an_import_can_take_its_ages_from_the_paths(read):
    labels = read("file,m\n001A02.JPG,3\nodd.jpg,4\n", estimates=["m"], layout="fgnet")
    assert labels.rows.iloc[0, :3].tolist() == ["001A02.JPG", "001", 2]
    assert labels.rows["outcome"].tolist() == ["ok", "unlabelled"]


def test_the_age_in_other_words_is_no_attribute(read):
    months = np.tile(np.arange(60, 240, 15), 5)
    labels = read(
        table(
            age=months / 12,
            VISITAGE=[f"{n // 12} Years, {n % 12} Months" for n in months],
            bracket=np.where(months < 120, "3-9", "10-19"),
            stage=np.where(months < 156, "Child", "Teen"),
            elapsed=months,
            distance=["1-2", "3-4"] * 30,
        )
    )
    assert labels.attributes.columns.tolist() == ["label.distance"]
