"""Speed and memory beside their baselines. docs/speed.md gives the method of each figure."""

import sys
from pathlib import Path

# The benchmarks start their servers as the tests do.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
