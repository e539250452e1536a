"""Routes that look across conversations: tags, search and usage."""

from msgspec.structs import asdict

from ..errors import InvalidInputError
from ..queries import SearchPage, SearchQuery, Tags, UsageQuery, UsageReport
from .base import ApiHandler, Operation


class TagsHandler(ApiHandler):
    @Operation({200: Tags})
    async def get(self) -> None:
        """List the tags in use."""
        self.answer(Tags(await self.store.list_tags()))


class SearchHandler(ApiHandler):
    @Operation({200: SearchPage}, query=SearchQuery)
    async def get(self) -> None:
        """Search bodies, titles and tool calls, and with `match=best` paths and attachments."""
        if len(self.query.q) > self.limits.max_query_length:
            raise InvalidInputError(
                f"The length of `q` is over {self.limits.describe('max_query_length')}.",
                "query_too_long",
            )
        self.answer(await self.store.search(**asdict(self.query)))


class UsageHandler(ApiHandler):
    @Operation({200: UsageReport}, query=UsageQuery)
    async def get(self) -> None:
        """Sum tokens, cost and feedback by model, provider, day or conversation."""
        self.answer(await self.store.usage(**asdict(self.query)))
