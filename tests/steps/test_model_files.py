"""A model's weights and programs are part of its version, also where only a native library reads them."""

import hashlib

import pytest

from tests.support.lab import counts, invoke

NAMED = {
    "weights beside it": ("", "retrained.onnx"),
    "external data": ("WEIGHTS = 'net.onnx'", "net.onnx.data"),
    "a named folder": (
        "from pathlib import Path\nW = Path(__file__).parent / 'store' / 'final'",
        "store/v2/w.pt",
    ),
    "a file with no suffix": (
        "from pathlib import Path\nW = Path(__file__).parent / 'store' / 'blob'",
        "store/blob",
    ),
    "a program": ("import subprocess\ndef later():\n    subprocess.run(['./estimate', '-'])", "estimate"),
    "settings read late": ("def later():\n    open('settings.yaml')", "settings.yaml"),
    "named by a helper": ("import helper", "deep/net.tflite"),
}


@pytest.mark.parametrize(("source", "file"), NAMED.values(), ids=NAMED)
def test_a_change_that_moves_no_checked_answer_fails_check_and_starts_a_version(lab, source, file):
    lab.draw(1)
    (lab.home / "helper.py").write_text("NET = 'deep/net.tflite'")
    (lab.home / "net.onnx").write_bytes(b"\0graph")
    weights = lab.home / file
    weights.parent.mkdir(parents=True, exist_ok=True)
    weights.write_bytes(b"\0first")
    lab.run(lab.model(source=f"{source}\nguess = lambda *_: 7"))
    assert lab.study.check()["passed"].all()
    weights.write_bytes(b"\0later")
    assert f"{weights.name} changed" in lab.study.check().query("not passed")["reason"].item()
    assert counts(lab.run(), "guess@1") == {"ok": 1}
    assert lab.study.check()["passed"].all()


def test_new_weights_count_and_a_models_log_does_not(lab, in_process):
    lab.draw(1)
    lab.run(lab.model())
    assert "guess@1" not in set(lab.run()["stage"])
    assert lab.calls > 1 and lab.study.check()["passed"].all()
    (lab.home / "epoch_20.ckpt").write_bytes(b"\0")
    assert not lab.study.check()["passed"].all()


def test_the_report_gives_the_hash_of_the_weights_and_not_their_name(lab, in_process):
    lab.draw(2)
    (lab.home / "client-secret.onnx").write_bytes(b"\0first")
    lab.run(lab.model())
    assert invoke("report", lab.home / "r.html", "--db", lab.db).exit_code == 0
    page = (lab.home / "r.html").read_text()
    assert hashlib.sha256(b"\0first").hexdigest() in page
    assert "client-secret" not in page
