"""Puts real servers through faults. Run `python -m faults --help` from the project's folder."""

import sys
from pathlib import Path

# The examples are scripts, not a package, and `local_server` is among them.
sys.path.append(str(Path(__file__).parents[1] / "examples"))
