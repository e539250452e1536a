import os

import pytest
from hypothesis import seed, settings


@pytest.fixture
def fuzz():
    """Sizes and seeds a property test. `FUZZ_SCALE` and `FUZZ_SEED` make a longer or other run."""
    scale, number = int(os.environ.get("FUZZ_SCALE", 1)), int(os.environ.get("FUZZ_SEED", 0))
    return lambda examples: lambda test: seed(number)(settings(max_examples=examples * scale)(test))
