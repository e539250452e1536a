import pytest


@pytest.fixture
def api(api, jp_asyncio_loop):
    """With the empty conversation `c`."""
    jp_asyncio_loop.run_until_complete(api("POST", "/conversations", {"id": "c"}))
    return api
