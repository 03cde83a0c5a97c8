import pytest

from ageaudit.engine.errors import AuditError

RANGES = "file,age,lo,hi,band,m\na.jpg,10,8,14,8-14,9\nb.jpg,15,14,22,14 to 22,16\nc.jpg,17,,,,17\n"


@pytest.mark.parametrize("repeat", ["", "a.jpg,10,8,14,8-14,9\n"])
@pytest.mark.parametrize("name", ["band", "lo,hi"])
def test_a_range_gives_its_midpoint_and_keeps_its_ends(read, name, repeat):
    labels = read(RANGES + repeat, estimates=[name, "m"])
    assert labels.estimates[name].dropna().tolist() == [11, 18]
    assert labels.estimate_lows.dropna().to_dict("list") == {name: [8, 14]}
    assert labels.estimate_highs.dropna().to_dict("list") == {name: [14, 22]}
    assert labels.estimate_problems[name].isna().all()


def test_a_broken_range_fails_with_its_reason(read):
    labels = read("file,age,lo,hi\na,9,8,14\nb,9,14,8\nc,9,8,\nd,9,oops,9\n", estimates=["lo,hi"])
    assert labels.estimates["lo,hi"].dropna().tolist() == [11]
    assert labels.estimate_problems["lo,hi"].dropna().tolist() == [
        "the range is reversed",
        "only one end of the range is given",
        "'oops' is not an age",
    ]


def test_a_band_turned_into_a_date_stops_the_read(read):
    with pytest.raises(AuditError, match=r"row 2 .* turned a range"):
        read(RANGES.replace("8-14", "14-Aug"), estimates=["band"])
