"""Run the named benchmarks, or all of them, one after another and each in a process of its own."""

import subprocess
import sys
from pathlib import Path

names = [path.stem for path in sorted(Path(__file__).parent.glob("*.py")) if "def main(" in path.read_text()]
names.remove("__main__")
for name in sys.argv[1:] or names:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
