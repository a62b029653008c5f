import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_benchmark_can_be_imported():
    """In a process of its own, as `make bench` would."""
    modules = sorted(f"benchmarks.{path.stem}" for path in ROOT.glob("benchmarks/[a-z]*.py"))
    done = subprocess.run([sys.executable, "-c", f"import {', '.join(modules)}"], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
