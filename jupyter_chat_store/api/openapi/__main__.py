"""Prints the OpenAPI document, so that a client can be generated without a running server."""

import json

from ...queries import PREFIX
from .. import ROUTES
from . import document

if __name__ == "__main__":
    print(json.dumps(document(ROUTES, PREFIX), indent=2))
