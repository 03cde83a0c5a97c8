"""What every provider promises, whatever is behind it."""

import os
import pickle
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.providers.notebook import NotebookFunction
from ageaudit.engine.steps.remote.calls import Allowance, Caller
from ageaudit.engine.steps.remote.provider import Remote
from ageaudit.engine.steps.step import DETECT, Input, OwnProcess, Result
from ageaudit.engine.vision.appearance import files
from ageaudit.engine.vision.decode import BadImage, Picture
from ageaudit.engine.vision.models import find_setup
from tests.providers.hub_models import save_model
from tests.support.servers import SERVERS, Vendor
from tests.support.servers.photos import encoded

MODEL = """
def answering(write):
    def answer(image, box):
        top = image[: len(image) // 2].copy()
        image[:] = 0
        return {**write(top.mean() / 8), "bright": bool(top.mean() > 128)} if top.std() else None
    return answer

age = answering(lambda years: {"age": years})
range = answering(lambda years: {"low": years - 2, "high": years + 2})
decision = answering(lambda years: {"decision": years >= 18, "over": 18})
score = answering(lambda years: {"score": years / 50, "over": 18})
batch = lambda images, boxes: list(map(age, images, boxes))
"""
FACE = portrait(9)
TYPES = {"number": float, "flag": bool, "category": str}
ANSWERS = ("age", "range", "decision", "score")
KINDS = {
    "api": ANSWERS,
    "aws": ("range",),
    "azure": ("age",),
    "function": ("age",),
    "hf": ("age", "range", "score", "batch"),
    "local": ("age",),
    "py": (*ANSWERS, "batch"),
    "reference": ("age",),
}
"""Each kind of provider, and what it can give."""
CASES = [(kind, gives) for kind, answers in KINDS.items() for gives in answers]
WITHOUT_ATTRIBUTES = [("hf", "age"), ("hf", "score"), ("reference", "age")]


def hub_spec(folder, gives):
    if gives == "age":
        return f"hf:{save_model(folder, ['age'])}"
    if gives == "score":
        return f"hf:{save_model(folder, ['under 18', '18+'])}"
    return f"hf:{save_model(folder)}" + (",batch=3" if gives == "batch" else "")


def make_provider(kind, gives, folder, stack):
    if kind == "function":
        namespace = {"__name__": "__main__"}
        exec(MODEL, namespace)
        return NotebookFunction.of(namespace[gives], "contract", None)
    spec = kind
    if kind in ("api", *SERVERS):
        server = stack.enter_context(SERVERS.get(kind, Vendor)())
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for variable, value in server.environment.items():
            patch.setenv(variable, value)
        spec = server.spec(folder, gives=gives) if kind == "api" else kind
    elif kind == "py":
        (folder / "model.py").write_text(MODEL)
        spec = f"py:{folder / 'model.py'}:{gives}" + (",batch=3" if gives == "batch" else "")
    elif kind == "hf":
        spec = hub_spec(folder, gives)
    elif kind == "local":
        pytest.importorskip("age_and_gender")
    elif not (files.is_installed() and files.locate(Path(os.environ["AGEAUDIT_MODELS"]))):
        pytest.skip("the appearance extra or its model is not installed; `make appearance` gets them")
    return registry.parse(spec)


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def provider(case, tmp_path_factory, models):
    with ExitStack() as stack:
        made = make_provider(*case, tmp_path_factory.mktemp("model"), stack)
        made = replace(made, setup=find_setup(models)).made_ready()
        if isinstance(made.placement, OwnProcess) and made.placement.start_up:
            made.placement.start_up()
        yield made


@pytest.fixture(scope="module")
def ask(provider):
    def ask_here(picture):
        one = Input(picture)
        for measure in registry.measures(provider.setup, provider.needs):
            if measure.name in provider.needs:
                [one.results[measure.name]] = measure.run([one])
        return pickle.loads(pickle.dumps(provider)).run([provider.prepare(one)])[0]

    if not isinstance(provider.placement, Remote):
        yield ask_here
        return
    allowance = Allowance(rate=1000, max_calls=None, tell=pytest.fail)
    with closing(Caller(provider.placement.service, allowance)) as caller:
        yield lambda picture: provider.run([Input(picture, reply=caller.ask(picture))])[0]


@pytest.fixture(scope="module")
def answer(ask):
    return ask(Picture(encoded(FACE)))


def test_every_kind_is_covered():
    assert set(KINDS) == set(registry.PROVIDERS)


def test_a_face_gets_one_kind_of_answer(case, answer):
    assert (answer.outcome, answer.retry) == ("ok", False)
    types = (type(answer.estimate), type(answer.score), type(answer.decision), answer.over)
    none = type(None)
    expected = {"score": (none, float, none, 18), "decision": (none, none, bool, 18)}
    assert types == expected.get(case[1], (float, none, none, None))
    assert answer.estimate is None or 0 <= answer.estimate <= 120
    if case[1] == "range" or answer.low is not None:
        assert answer.low <= answer.estimate <= answer.high


def test_attributes_are_plain_values_and_as_declared(case, provider, answer):
    types = {name: type(value) for name, value in answer.attributes.items()}
    assert set(types.values()) <= set(TYPES.values())
    assert pickle.loads(pickle.dumps(answer)) == answer
    if declared := {attribute.name: TYPES[attribute.kind] for attribute in provider.attributes}:
        assert types.items() <= declared.items()
    if case not in WITHOUT_ATTRIBUTES:
        assert types


def test_an_answer_is_timed(ask, answer):
    assert ask(Picture(encoded(FACE))).seconds > 0


def test_no_face_gets_no_answer_and_a_reason(ask):
    blank = ask(Picture.from_pixels(np.full((200, 200, 3), 128, np.uint8)))
    assert (blank.outcome, blank.attributes) == ("no_face", {})
    assert blank.estimate is blank.score is blank.decision is None
    assert blank.reason


def test_the_same_pixels_get_the_same_answer_however_they_are_stored(ask, answer):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    for picture in (Picture.from_pixels(FACE), Picture(encoded(np.rot90(FACE), exif=turned))):
        assert replace(ask(picture), raw=answer.raw, request=answer.request) == answer


def test_the_picture_is_left_as_it_was_for_the_next_provider(ask):
    picture = Picture.from_pixels(FACE.copy())
    ask(picture)
    assert np.array_equal(picture.pixels, FACE)


def test_a_bad_file_is_not_blamed_on_the_provider(provider, ask):
    cut_off = Picture(encoded(FACE)[:2000])
    found = Input(cut_off, results={DETECT: Result("ok", box=(60, 65, 195, 200))})
    with pytest.raises(BadImage):
        if provider.needs == (DETECT,):  # The detector may have seen the file while it was whole.
            provider.run([found])
        else:
            ask(cut_off)


def test_the_fingerprint_is_steady_text(provider):
    assert provider.fingerprint() == provider.fingerprint()
    assert {type(value) for value in provider.fingerprint().values()} == {str}
