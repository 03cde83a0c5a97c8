"""Which files are taken for part of a model, from its source alone."""

import os
from pathlib import Path

import pytest

from ageaudit.engine.steps.providers import model_files

START = "from pathlib import Path\nHERE = Path(__file__).parent\n"


def found(project, source, files):
    """Those of the files that count. Their names are relative to the model's folder, `a/src`."""
    home = project / "a" / "src"
    for name, text in {"m.py": START + source, **files}.items():
        path = Path(os.path.normpath(home / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return {os.path.relpath(path, home) for path in model_files.find([home / "m.py"])}


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("W = HERE.parent / 'weights' / 'w.onnx'", "../weights/w.onnx"),
        ("W = Path(__file__).parents[2] / 'w.onnx'", "../../w.onnx"),
        ("W = join(dirname(dirname(__file__)), 'weights')", "../weights/w.pt"),
        ("W = join(HERE, '..', '..', 'w.onnx')", "../../w.onnx"),
        ("def f(): return (HERE / 'coef.txt').read_text()", "coef.txt"),
        ("def f(): return open(HERE / 'x' / 'y' / 'coef.csv')", "x/y/coef.csv"),
        ("def f(): import helper", "helper.py"),
        ("def f(): from nets.small import g", "nets/small.py"),
        ("def f(): importlib.import_module('helper')", "helper.py"),
        ("sys.path.append(str(HERE / 'lib'))\ndef f(): import helper", "lib/helper.py"),
        ("SHARES = {'x/one.onnx': 0.5}", "x/one.onnx"),
        ("W = HERE / 'w.onnx'\nif not W.exists(): W.write_bytes(fetch())\nSession(str(W))", "w.onnx"),
        ("def train(): torch.save(net, 'best.pt')\ndef f(n): torch.load(f'{n}.pt')", "best.pt"),
        ("def train(): torch.save(net, 'best.pt')\ndef f(): HERE.glob('best*')", "best.pt"),
        ("def fit(): open('coef.txt', 'w')\ndef f(): open('coef.txt')", "coef.txt"),
    ],
)
def test_a_file_that_the_model_may_read_counts(tmp_path, source, file):
    assert found(tmp_path, source, {file: ""}) == {file}


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("open(HERE / 'predictions.json', 'a')", "predictions.json"),
        ("(HERE / 'last.pkl').write_bytes(b'')", "last.pkl"),
        ("OUT = HERE / 'last.pkl'\nif not OUT.exists(): OUT.open(mode='wb')", "last.pkl"),
        ("def keep(row, to): open(to, 'a')\nkeep(1, os.path.join(HERE, 'seen.json'))", "seen.json"),
        ("OUT = HERE / 'out'\nOUT.mkdir()\nnp.savez(OUT / f'{n}.npz')", "out/1.npz"),
        ("library.start('model.log')", "model.log"),
        ("def f(): return {'age': 9}", "age/notes.pkl"),
        ("def f(r): return r['age'] if 'age' in r else r.get('age')", "age/notes.pkl"),
        ("def f():\n    'age'", "age/notes.pkl"),
        ("W = Path(__file__).parent / 'weights'", "../weights/w.onnx"),
    ],
)
def test_an_output_or_a_stranger_does_not_count(tmp_path, source, file):
    assert found(tmp_path, source, {file: "", "net.onnx": ""}) == {"net.onnx"}


def test_imports_are_followed_through_packages_and_circles(tmp_path):
    files = {
        "nets/__init__.py": "from . import small",
        "nets/small.py": "import m, nets\nfrom .layers import W",
        "nets/layers.py": "W = 'coef.txt'",
        "nets/coef.txt": "",
    }
    assert found(tmp_path, "def f(): import nets", files | {"nets/unused.py": ""}) == set(files)


def test_the_libraries_beside_an_installed_model_are_not_searched(tmp_path):
    (installed := tmp_path / "site-packages").mkdir()
    (installed / "m.py").write_text("import library")
    (installed / "library.py").touch()
    assert model_files.find([installed / "m.py"]) == set()


def test_an_environment_variable_is_followed_though_it_is_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("NET", "x/w.onnx")
    monkeypatch.setenv("SEEN", "seen.json")
    source = "load(os.environ['NET'])\nopen(os.environ['SEEN'], 'a')"
    assert found(tmp_path, source, {"x/w.onnx": "", "seen.json": ""}) == {"x/w.onnx"}


def test_a_folder_is_not_listed_again_for_each_of_its_files(tmp_path, monkeypatch):
    listed, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listed.append(folder) or iterdir(folder))
    files = {f"store/{number}.npz": "" for number in range(30)} | {"store/3.npz.data": ""}
    assert found(tmp_path, "D = 'store'", files) == set(files)
    assert len(listed) <= 2


def test_a_named_file_is_found_in_a_folder_that_cannot_be_listed(tmp_path, monkeypatch):
    def refuse(folder):
        raise PermissionError(folder)

    with monkeypatch.context() as patch:  # Permissions would not stop root.
        patch.setattr(os, "scandir", refuse)
        patch.setattr(Path, "iterdir", refuse)
        assert found(tmp_path, "W = HERE / 'x' / 'w.onnx'", {"x/w.onnx": ""}) == {"x/w.onnx"}


def test_a_model_that_writes_beside_itself_keeps_its_version(lab, in_process):
    lab.draw(1)
    lab.run(lab.model("(HERE / 'last.pkl').write_bytes(os.urandom(8))"))
    assert lab.study.check()["passed"].all()
    assert "guess@1" not in set(lab.run()["stage"])


def test_check_gives_the_same_answer_from_any_folder(lab, monkeypatch):
    lab.draw(1)
    for folder in ("src", "store", "elsewhere/store"):
        (lab.home / folder).mkdir(parents=True)
        (lab.home / folder / "w.onnx").write_text(folder)
    (lab.home / "src" / "m.py").write_text("WEIGHTS = 'store'\nguess = lambda *_: 7")
    monkeypatch.chdir(lab.home)
    lab.run("py:src/m.py:guess")

    def passes_from(folder):
        monkeypatch.chdir(lab.home / folder)
        return lab.study.check()["passed"].all()

    assert [passes_from(folder) for folder in (".", "elsewhere", "src")] == [True, True, True]
    (lab.home / "store" / "later.onnx").touch()
    assert [passes_from(folder) for folder in (".", "elsewhere", "src")] == [False, False, False]
