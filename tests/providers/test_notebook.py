"""A function that is handed over from Python."""

import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest

from ageaudit import FunctionProvider
from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.providers.function_digest import digests
from tests.support.lab import counts, jpeg

CELL = """
import numpy as np
SECRET = "a-key-in-the-notebook"
BIAS = np.array([5.0])
KINDS = {"b", "a", "c"}

class Scaler:
    def __init__(self):
        self.by = 100
    def __call__(self, level):
        return level / self.by

scale = Scaler()

def brightness(image):
    return image.mean() if "a" in KINDS and SECRET not in {"x", "y", "z"} else 0

def guess(image, box):
    return BIAS[0] + scale(brightness(image))
"""


def notebook(cell=CELL, file="<cell 1>"):
    namespace = {"__name__": "__main__"}
    exec(compile(cell, file, "exec"), namespace)
    return namespace


def test_it_is_audited_and_stressed_and_the_study_keeps_nothing_of_it(lab):
    lab.draw(6)
    assert counts(lab.run(notebook()["guess"]), "guess") == {"ok": 6}
    assert lab.study.photos()["guess.estimate"].between(5.5, 7.5).all()
    assert lab.study.specs() == {"guess": "function:guess"}

    again = notebook("# After a restart.\n" + CELL, "<cell 9>")
    curves = lab.study.stress(provider=again["guess"], factors="blur", sample=2, options=lab.options)
    assert set(curves["n"]) == {2}
    assert b"a-key-in" not in lab.db.read_bytes()
    assert b"Scaler" not in lab.db.read_bytes()

    again["BIAS"] += 2
    assert "guess@1" in set(lab.run(again["guess"])["stage"])
    both = lab.study.compare("guess", "guess@1").iloc[0]
    assert both["bias_a"] - both["bias_b"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("old", "new", "same_code", "same_values"),
    [
        ("def guess", "# A comment.\n\ndef guess", True, True),
        ("import numpy", "UNUSED = 1\nimport numpy", True, True),
        ("image.mean()", "image.max()", False, True),
        ("level / self.by", "level * self.by", False, True),
        ("[5.0]", "[5.5]", True, False),
        ('"c"', '"d"', True, False),
        ("scale = Scaler()", "scale = Scaler()\nscale.by = 50", True, False),
    ],
)
def test_its_identity_follows_its_code_and_what_that_uses(old, new, same_code, same_values):
    code, values = digests(notebook()["guess"])
    new_code, new_values = digests(notebook(CELL.replace(old, new))["guess"])
    assert (new_code == code, new_values == values) == (same_code, same_values)


def test_its_identity_covers_closures_defaults_and_partials():
    def make(bias):
        return lambda image, box, scale=1: bias * scale

    variants = [make(1), make(2), partial(make(1), scale=2), partial(make(1), scale=3)]
    assert len({digests(one) for one in variants}) == 4
    assert digests(make(np.arange(3))) == digests(make(np.arange(3)))


def test_its_identity_is_the_same_in_another_process():
    script = f"{CELL}\nfrom {digests.__module__} import digests\nprint(digests(guess))"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert printed.stdout.strip() == str(digests(notebook()["guess"]))


def test_a_later_run_without_the_function_says_so_and_does_the_rest(lab):
    lab.draw(2)
    lab.run(notebook()["guess"], "other=" + lab.model())
    (lab.photos / "009A05.JPG").write_bytes(jpeg(9))

    done = lab.command("run", "--models", lab.models, "--workers", 1)
    assert (done.exit_code, "`guess` cannot be asked" in done.stderr) == (0, True)
    assert counts(lab.study.status(), "guess") == {"ok": 2, "pending": 1}
    assert counts(lab.study.status(), "other") == {"ok": 3}
    assert lab.command("check", "--provider", "guess").exit_code == 1
    for command in ("run", "stress"):
        named = lab.command(command, "--provider", "guess", "--models", lab.models)
        assert (named.exit_code, "--retire guess" in " ".join(named.stderr.split())) == (2, True)
    lab.study.retire("other")
    with pytest.warns(UserWarning, match="`guess` cannot be asked"):
        lab.study.run(options=lab.options)


def test_it_can_take_batches_and_outlives_a_crash(lab):
    lab.draw(7)
    (lab.photos / "000A09.JPG").write_bytes(jpeg(99, size=140))
    cell = """
import os
def sizes(images, boxes):
    if any(len(image) == 140 for image in images):
        os._exit(9)
    return [len(images)] * len(images)
"""
    status = lab.run(FunctionProvider(notebook(cell)["sizes"], name="mine", batch=4))
    assert counts(status, "mine") == {"ok": 7, "failed": 1}
    assert sorted(lab.study.photos()["mine.estimate"].dropna()) == [1] * 3 + [4] * 4


def test_an_error_names_the_line_of_the_cell(lab):
    lab.draw(1)
    with pytest.raises(AuditError, match=r"ZeroDivisionError.*\(guess, line 2\)"):
        lab.run(notebook("def guess(image, box):\n    return 1 / 0")["guess"])


def test_what_cannot_be_a_provider_is_refused_before_a_study_is_made(lab):
    lab.draw(1)
    lock = threading.Lock()

    def guarded(image, box):
        with lock:
            return 5

    for given, message in [
        (guarded, "cannot be copied to another process.*py:FILE"),
        (lambda image, box: 5, "FunctionProvider"),
        (7, "not a function"),
        (FunctionProvider(len, batch=0), "whole number"),
        (FunctionProvider(len, name="face"), "cannot be called"),
    ]:
        with pytest.raises(AuditError, match=message):
            lab.run(given)
    assert not lab.db.exists()
