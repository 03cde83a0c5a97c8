import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ageaudit.engine.ingest.labels import label_folder, read_labels
from ageaudit.engine.ingest.options import LabelOptions


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "file": ["a.jpg", "b.jpg", "c.jpg"],
            "subject": pd.array([2**60 + 1, 2**60 + 2, None], dtype="Int64"),
            "dob": pd.to_datetime(["2010-01-02", "2005-03-04", None]),
            "date": pd.to_datetime(["2020-01-02 10:30"] * 3).tz_localize("Asia/Tokyo"),
            "m": np.array([9.1, np.nan, 30], dtype="float32"),
            "yaw": pd.array([0.1, None, -3.5], dtype="Float32"),
            "count": pd.array([1, None, 3], dtype="Int8"),
            "gender": pd.Categorical(["f", None, "m"]),
            "site": pd.Categorical([1, 2, None]),
            "glasses": pd.array([True, None, False], dtype="boolean"),
            "hat": [True, False, False],
            "mixed": ["x", 3, None],
            7: [1.5, 2.5, 3.5],
        }
    )


@pytest.mark.parametrize(
    "arrange",
    [
        lambda frame: frame,
        lambda frame: frame.set_axis([5, 5, 2]),
        lambda frame: frame.set_index("file"),
        lambda frame: frame.set_index("file").rename_axis(None),
        lambda frame: frame.set_index(["gender", "file"]),
    ],
)
def test_a_frame_reads_as_its_csv_does(read, frame, arrange):
    frame = arrange(frame)
    before = frame.copy()
    labels = read_labels(frame, LabelOptions(), estimates=["m"])
    expected = read(frame.to_csv(), estimates=["m"])
    for part in ("rows", "attributes", "estimates", "estimate_problems"):
        assert_frame_equal(getattr(labels, part), getattr(expected, part), check_exact=True)
    assert labels.rows["age_low"][0] == 10
    assert labels.rows["subject"].nunique() == 2
    assert_frame_equal(frame, before)


def test_a_frame_labels_a_folder(tmp_path):
    frame = pd.DataFrame({"path": [tmp_path / "kids/a.jpg"], "age": [4]})
    labels = label_folder(tmp_path, ["kids/a.jpg"], frame, LabelOptions())
    assert labels.rows[["file", "age_low"]].to_numpy().tolist() == [["kids/a.jpg", 4]]


def test_the_numbered_rows_of_two_frames_never_join():
    frames = [pd.DataFrame({"age": [age], "m": [5]}) for age in (4, 4, 6)]
    first, same, other = (
        read_labels(frame, LabelOptions(file_column="#"), estimates=["m"]).rows["file"][0] for frame in frames
    )
    assert first == same != other
