"""A short run of each script in `scripts/`."""

import pytest

from tests.faults.scripts.__main__ import SCRIPTS
from tests.faults.scripts.checks import Run, UnsupportedError
from tests.support import unavailable


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", SCRIPTS)
def test_the_store_withstands(name, tmp_path):
    script, _ = SCRIPTS[name]
    try:
        script(Run(tmp_path, rounds=3 if name == "kill" else 1, seed=0))
    except UnsupportedError as error:
        unavailable(str(error))
