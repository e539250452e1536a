"""What a script is given, and the ways in which it can end badly."""

from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    folder: Path
    rounds: int
    seed: int


class CheckError(Exception):
    """The product did the wrong thing."""


class UnsupportedError(Exception):
    """This machine can't make the fault."""


def check(holds: object, problem: str) -> None:
    if not holds:
        raise CheckError(problem)
