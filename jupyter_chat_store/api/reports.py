"""Routes that look across conversations: tags, search, replies and usage."""

from msgspec.structs import asdict

from ..errors import InvalidInputError
from ..queries import ReplyPage, ReplyQuery, SearchPage, SearchQuery, Tags, UsageQuery, UsageReport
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


class RepliesHandler(ApiHandler):
    @Operation({200: ReplyPage}, query=ReplyQuery)
    async def get(self) -> None:
        """List the replies in all conversations with their prompts, the newest first."""
        await self.send_page(await self.store.served_pages.replies(self.query))


class UsageHandler(ApiHandler):
    @Operation({200: UsageReport}, query=UsageQuery)
    async def get(self) -> None:
        """Sum tokens, cost and feedback by model, month, tag or another grouping."""
        self.answer(await self.store.usage(**asdict(self.query)))
