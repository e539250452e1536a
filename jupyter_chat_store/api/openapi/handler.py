"""The route that serves the OpenAPI document."""

import asyncio

from jupyter_server.utils import url_path_join

from ...queries import PREFIX
from ...records import JsonObject
from ..base import ApiHandler, Operation
from .document import document


class OpenApiHandler(ApiHandler):
    def initialize(self, routes: dict[str, type[ApiHandler]]) -> None:
        self._routes = routes

    @Operation({200: JsonObject}, meanings={200: "An OpenAPI 3.1 document."})
    async def get(self) -> None:
        """Get this document."""
        url = url_path_join(self.base_url, PREFIX)
        self.answer(await asyncio.to_thread(document, self._routes, url))
