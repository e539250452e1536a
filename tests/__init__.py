"""A regular package, so that an installed package named `tests` cannot hide `tests.harness`."""
