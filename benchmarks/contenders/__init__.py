"""Our store, its peers and the floor, behind one interface."""

import gc
import os
import warnings
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path

from ..plan import Plan
from .base import Contender
from .ours import Ours


@asynccontextmanager
async def line_up(plan: Plan) -> AsyncIterator[dict[str, Contender]]:
    """Every contender by name, each with empty storage."""
    async with plan.stores.open(plan.stores.url()) as store, AsyncExitStack() as stack:
        contenders = [Ours(store), *(other(plan.new_folder()) for other in _others(plan.scratch))]
        for contender in contenders:
            stack.push_async_callback(contender.close)
        yield {contender.name: contender for contender in contenders}


@asynccontextmanager
async def pair_on_postgres(plan: Plan) -> AsyncIterator[tuple[Contender, Contender]]:
    """Our store and the Agents SDK, each with an empty database on the plan's PostgreSQL server.

    Ours has a user's login, and so pays for row-level security.
    """
    _configure_peers(plan.scratch)
    from .openai_agents import OpenAIAgentsOnPostgres

    gc.freeze()  # See `_others`.
    stores = plan.stores
    async with stores.open(stores.login(stores.url(), "local")) as store:
        peer = OpenAIAgentsOnPostgres(stores.url())
        try:
            yield Ours(store), peer
        finally:
            await peer.close()


def _configure_peers(scratch: Path) -> None:
    # The peers read these as they are imported, and Chainlit then writes into its app's folder.
    os.environ.update(
        CHAINLIT_APP_ROOT=str(scratch),
        CHAINLIT_ENV_FILE=os.devnull,
        LANGCHAIN_TRACING_V2="false",
        LANGSMITH_TRACING="false",
        LANGSMITH_TRACING_V2="false",
        OPENAI_AGENTS_DISABLE_TRACING="1",
        OTEL_SDK_DISABLED="true",
        TRACELOOP_TELEMETRY="false",
    )


@cache
def _others(scratch: Path) -> list[type]:
    _configure_peers(scratch)
    with warnings.catch_warnings(record=True):
        from .bare import Bare
        from .chainlit import Chainlit
        from .chat_file import ChatFile
        from .langchain import LangChain
        from .openai_agents import OpenAIAgents

    # Otherwise every full collection walks the peers' modules, on whoever's clock is running.
    gc.freeze()
    return [ChatFile, Chainlit, LangChain, OpenAIAgents, Bare]
