"""Tells an ACP agent that its chat's MCP servers have changed.

ACP names the servers only when a session is created or loaded. Jupyter AI has no public way to do
either again, so this module uses the private state of its ACP persona and client.
"""

import asyncio
import logging
from typing import Any


def has_session(persona: Any) -> bool:
    """Whether the persona is an ACP agent whose session has begun."""
    return getattr(persona, "_client_session_future", None) is not None


def renew(persona: Any, log: logging.Logger, *, may_replace: bool) -> None:
    """Have the agent load its session again, before it gets the prompt that is beginning.

    If the agent can't load sessions, it gets a new one, but only with `may_replace`. Jupyter AI
    then sends it the chat's recent messages, as it does whenever a session is lost.
    """
    previous = persona._client_session_future

    async def renewed() -> Any:
        session = previous
        try:
            if response := await _load_or_replace(persona, may_replace):
                session = asyncio.get_running_loop().create_future()
                session.set_result(response)
                # Loading can reset the mode and the model that the prompt has just chosen. Choosing
                # them again waits for the session, which must therefore not be this task.
                persona._client_session_future = session
                await persona.apply_specs_in_message(persona.processing_message)
        except Exception as error:
            # Only the error's type, since an agent may quote the request, with the secret in it.
            log.warning("Could not change the tools of %s: %s", persona.name, type(error).__name__)
        return await session

    # The persona awaits this before it sends a prompt.
    persona._client_session_future = asyncio.create_task(renewed())


async def _load_or_replace(persona: Any, may_replace: bool) -> Any:
    """The agent's response to being given its session anew, or None if it keeps the old one."""
    client = await persona.get_client()
    session_id = persona._get_existing_sessions()[persona.id]
    if (await client.get_agent_capabilities()).load_session:
        # The client loads a session only once. After that it gives the result of the task here.
        client._loading_sessions[session_id] = asyncio.create_task(
            _load(client, persona, session_id)
        )
    elif not may_replace:
        return None
    response = await persona._init_client_session()
    if persona._get_existing_sessions()[persona.id] != session_id:
        persona._pending_session_recovery_context = True
        persona._notebook_guidance_sent = False
        await client.end_session(session_id)
    return response


async def _load(client: Any, persona: Any, session_id: str) -> Any:
    response = await client._load_session_rpc(persona, session_id)
    # The agent replays its history, which the client ignores for as long as this task runs. The
    # client handles the last of those updates just after the response, so wait for that.
    await asyncio.sleep(0.05)
    return response
