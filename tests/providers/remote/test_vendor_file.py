"""What an API file may say, and how its replies are read. Nothing here opens a connection."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.remote.parsing import LabelledFace
from ageaudit.engine.steps.remote.provider import consent_message
from ageaudit.engine.steps.remote.retry_after import pause_asked

TOP = 'url = "https://vendor.example/v1/age"\nsend = "json"\nfield = "image"\n'
READ = '[read]\nage = "age"\n'
LITERAL = "sk-live-typed-into-the-file"
FACES = 'faces = "faces"\nage = "age"\n[read.box]\nleft = "x"\ntop = "y"\nwidth = "w"\nheight = "h"'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "acme.toml"

    def provider(text):
        path.write_text(text)
        return registry.parse(f"api:{path}").made_ready()

    return provider


@pytest.fixture(scope="module")
def read(load):
    def answer(rules, reply, status=200, wanted=None):
        service = load(f"{TOP}[read]\n{rules}").placement.service
        body = reply if isinstance(reply, str) else json.dumps(reply)
        return service.read(body, {"status": status, "width": 400, "height": 200}, wanted)

    return answer


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"rait = 5\n{TOP}{READ}", "`rait` is not a setting.*Did you mean `rate`"),
        (f"{TOP}{READ}no_fase = 'x'", "`no_fase` under .read.*Did you mean `no_face`"),
        (f"{TOP}{READ}rate = 5", "`rate` under .read.*above the first"),
        (f"{TOP}[headers]\nrate = 5\n{READ}", "would be sent to the vendor"),
        (f"max_side = 500\n{TOP}{READ}", "Move it under .limits"),
        (f"rate = '5'\n{TOP}{READ}", "`rate` must be a number"),
        (f"rate = 0\n{TOP}{READ}", "`rate` must be a number"),
        (f"rate = nan\n{TOP}{READ}", "`rate` must be a number"),
        (f"headers = 5\n{TOP}{READ}", "must be a heading"),
        (READ, "`url` is missing"),
        (TOP.replace("json", "xml") + READ, "Choose from json, multipart"),
        (TOP.replace('field = "image"', "") + READ, "`field` is missing"),
        (f"{TOP}[body]\nimage = 'x'\n{READ}", "clashes"),
        (TOP.replace("https", "http") + READ, "unencrypted"),
        (TOP.replace("https://", "") + READ, "not a web address"),
        (TOP, "names no answer"),
        (f"{TOP}[read]\nlow = 'a'", "has low"),
        (f"{TOP}{READ}decision = 'a'\nover = 18", "has age and decision"),
        (f"{TOP}[read]\nscore = 'a'", "`over` under .read. is missing"),
        (f"{TOP}[read]\nage = 'result..age'", "not a JMESPath"),
        (f"{TOP}[read]\nage = 'lenght(a)'", "not a JMESPath"),
        (f"{TOP}{READ}no_face = 'code == \"NO_FACE\"'", "single quotes"),
        (f"{TOP}{READ}no_face = true", "HTTP status"),
        (f"{TOP}{READ}[read.box]\nleft = 'x'", "incomplete"),
        (f"{TOP}{READ}[read.attributes]\nestimate = 'x'", "cannot be an attribute's name"),
        (f"{TOP}[headers]\nX-Key = '$VENDOR_KEY'\n{READ}", "with braces"),
        ("url = ", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause_and_the_next_step(load, text, said):
    with pytest.raises(AuditError, match=f"(?s)acme.toml.*{said}"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{TOP}[headers]\nAuthorization = 'Bearer {LITERAL}'\n",
        f"{TOP}[headers]\nOcp-Apim-Subscription-Key = '{LITERAL}'\n",
        f"{TOP}[query]\napiKey = '{LITERAL}'\n",
        f"{TOP}[body.login]\napi_secret = '{LITERAL}'\n",
        f"{TOP}[auth]\nuser = 'lab'\npassword = '{LITERAL}'\n",
        TOP.replace("/age", f"/age?token={LITERAL}"),
        TOP.replace("//", f"//lab:{LITERAL}@"),
    ],
)
def test_a_key_in_the_file_is_refused_and_not_repeated(load, text):
    with pytest.raises(AuditError, match="seems to hold a key") as refusal:
        load(text + READ)
    assert LITERAL not in str(refusal.value)


def test_a_setting_that_is_only_named_like_a_key_is_taken(load):
    assert load(f"{TOP}[body]\nreturn_face_token = 'false'\nmax_token = 5\n{READ}").name == "acme"


@pytest.mark.parametrize(
    ("lines", "cost"),
    [
        ("", "at an unknown price"),
        ("price = 0.002", "for about US$25.00"),
        ("price = 0.1\ncurrency = 'EUR'", "for about 1,250.00 EUR"),
        ("price = 0", "free of charge"),
    ],
)
def test_the_consent_names_the_host_and_the_cost(load, lines, cost):
    message = consent_message([(load(f"{lines}\n{TOP}{READ}").placement.service, 12_500)])
    assert f"12,500 photos would be sent to `acme` at vendor.example, {cost}" in message


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (23, (23, None, None)),
        (0, (0, None, None)),
        (" 23.5", (23.5, None, None)),
        ("25-32", (28.5, 25, 32)),
        ("(8, 12)", (10, 8, 12)),
        ("60+", (60, 60, 120)),
        ("under 18", (8.5, 0, 17)),
    ],
)
def test_an_age_may_be_a_number_or_text_or_a_band(read, given, expected):
    answer = read('age = "age"', {"age": given})
    assert (answer.estimate, answer.low, answer.high) == expected


@pytest.mark.parametrize("given", [None, True, -1, 900, "NaN", "adult", "32-25", [23], {"value": 23}])
def test_anything_else_is_a_failure_that_names_the_path(read, given):
    answer = read('age = "age"', {"age": given})
    assert (answer.outcome, answer.estimate) == ("failed", None)
    assert '`age = "age"`' in answer.reason


def test_an_age_keeps_its_range_and_a_bare_range_gets_its_middle(read):
    reply = {"age": 20, "low": "18", "high": 26}
    assert read('low = "low"\nhigh = "high"', reply).estimate == 22
    answer = read('age = "age"\nlow = "low"\nhigh = "high"', reply)
    assert (answer.estimate, answer.low, answer.high) == (20, 18, 26)
    assert read('low = "high"\nhigh = "low"', reply).outcome == "failed"


@pytest.mark.parametrize(
    ("path", "given", "decision"),
    [
        ("a", True, True),
        ("a", "No", False),
        ("a", "PASS", True),
        ("a", 0, False),
        ("a", "maybe", None),
        ("a", 0.7, None),
        ("!a", "no", True),
        ("a == false", False, True),
        ("a == 'adult'", "minor", False),
        ("a >= `0.5`", 0.7, True),
        ("mistyped == 'adult'", "adult", None),
        ("!mistyped", False, None),
    ],
)
def test_a_decision_is_never_made_from_something_that_is_not_there(read, path, given, decision):
    answer = read(f'decision = "{path}"\nover = 18', {"a": given})
    assert (answer.decision, answer.outcome) == (decision, "failed" if decision is None else "ok")


def test_reverse_is_for_a_vendor_that_says_how_young(read):
    assert read('decision = "a"\nover = 18\nreverse = true', {"a": "yes"}).decision is False
    answer = read('score = "a"\nover = 21\nreverse = true', {"a": "0.9"})
    assert (answer.score, answer.over) == (-0.9, 21)


def test_of_several_faces_the_labelled_or_the_clearly_largest_counts(read):
    def face(x, width, age):
        return {"x": x, "y": 0, "w": width, "h": width, "age": age}

    assert read(FACES, {"faces": []}).outcome == "no_face"
    assert read(FACES, {"faces": [face(0, 30, 5), face(200, 100, 40)]}).estimate == 40
    second = LabelledFace((190, 0, 310, 120), (400, 200))
    for pair in ([face(0, 90, 5), face(200, 100, 40)], [face(0, 0.3, 5), face(0.5, 0.25, 40)]):
        assert read(FACES, {"faces": pair}).outcome == "many_faces"
        assert read(FACES, {"faces": pair}, wanted=second).estimate == 40
    assert read('faces = "@"\nage = "age"', [{"age": 5}, {"age": 40}]).outcome == "many_faces"
    assert '`faces = "faces"` matches nothing' in read(FACES, {"people": []}).reason


@pytest.mark.parametrize(
    ("rule", "reply", "status", "outcome"),
    [
        ("no_face = 422", "", 422, "no_face"),
        ("no_face = [404, 422]", {}, 404, "no_face"),
        ("no_face = \"contains(@, 'No face')\"", "No face found", 400, "no_face"),
        ("no_face = \"code == 'NONE'\"", {"code": "NONE", "age": 0}, 200, "no_face"),
        ('no_face = "age == null"', {"age": None}, 200, "no_face"),
        ('no_face = "age == null"', {"message": "Bad request"}, 400, "failed"),
        ('no_face = "age == null"', {"error": "Try later"}, 200, "failed"),
        ('no_face = "age == null"', "<html>Sign in</html>", 200, "failed"),
        ('many_faces = "count > `1`"', {"count": 2, "age": 9}, 200, "many_faces"),
        ("error = \"status != 'ok'\"", {"status": "failure", "age": 0}, 200, "failed"),
        ('error = "code"', {"code": "0", "age": 9}, 200, "ok"),
        ("", {"age": 9, "error": "none"}, 200, "ok"),
        ("", {"age": 9}, 400, "failed"),
    ],
)
def test_an_error_is_never_taken_for_an_answer_or_for_no_face(read, rule, reply, status, outcome):
    assert read(f'age = "age"\n{rule}', reply, status).outcome == outcome


def test_attributes_are_plain_values(read):
    names = {"live": "true", "blur": "0.25", "mood": "calm\x1b", "list": [1], "absent": None}
    paths = "".join(f'{name} = "{name}"\n' for name in names)
    answer = read(f'age = "age"\nmodel = "v"\n[read.attributes]\n{paths}', {"age": 9, "v": 1.2} | names)
    assert answer.attributes == {"live": True, "blur": 0.25, "mood": "calm\\x1b", "model": "1.2"}


KEYS = st.sampled_from(["faces", "age", "x", "y", "w", "h", "error"])
PLAIN = st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5)


@given(st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12))
def test_any_reply_gives_a_result(read, reply):
    answer = read(f'no_face = "length(error) > `2`"\n{FACES}', json.dumps(reply))
    assert answer.reason if answer.estimate is None else -10 < answer.estimate <= 120


def test_retry_after_may_be_seconds_or_a_date(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_445_412_450)  # 07:27:30 on that day.
    given = ["3", "1.5", "Wed, 21 Oct 2015 07:28:00 GMT", "Tue, 20 Oct 2015 07:28:00 GMT", "soon", "-1", ""]
    assert list(map(pause_asked, given)) == [3, 1.5, 30, 0, 0, 0, 0]


@pytest.mark.parametrize(("said", "outcome"), [("Failed", "failed"), ("no", "ok"), ("0", "ok"), ("", "ok")])
def test_an_error_whose_text_is_failed_is_still_an_error(read, said, outcome):
    assert read('age = "age"\nerror = "problem"', {"age": 0, "problem": said}).outcome == outcome


def test_a_range_that_ends_at_the_oldest_age_is_read_as_the_open_band_is(read):
    assert read('low = "low"\nhigh = "high"', {"low": 60, "high": 120}).estimate == 60
