import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        ("def test(): pytest.skip('the model files are not installed')", False),
        ("pytest.importorskip('absent_library')\ndef test(): pass", False),
        ("def test(): pytest.skip('root can read everything')", True),
    ],
)
def test_only_skips_that_cannot_be_helped_pass_in_ci(tmp_path, source, passes):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{source}\n")
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.skips", "--no-skips", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert (done.returncode == 0, "must not skip" in done.stdout) == (passes, not passes)
