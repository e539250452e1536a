"""`Chat.agents_session()`, with the real OpenAI Agents SDK."""

import pytest

from tests.support import needs

pytestmark = pytest.mark.slow

ITEMS = [
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,AA"}]},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"},
    {"type": "function_call", "call_id": "c", "name": "weigh", "arguments": '{ "a":1}', "id": "f"},
    {"type": "function_call_output", "call_id": "c", "output": "5 kg"},
    {"type": "compaction", "encrypted_content": "opaque"},
    {"role": "developer", "content": ""},
    {
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": "Heavy", "annotations": []}],
    },
]


async def test_it_behaves_as_the_sdks_own_session_does(client):
    needs("agents")
    from agents import Session, SQLiteSession

    async def steps(session):
        seen = [await session.pop_item()]
        await session.add_items([])
        await session.add_items(ITEMS)
        seen += [await session.get_items(limit) for limit in (None, 0, 2, 99)]
        seen += [await session.pop_item(), await session.get_items(1)]
        await session.clear_session()
        return [*seen, await session.get_items()]

    ours, theirs = client.create().agents_session(), SQLiteSession("s")
    assert isinstance(ours, Session)
    assert await steps(ours) == await steps(theirs)
    theirs.close()


async def test_an_agent_remembers_through_it(client, model):
    needs("agents")
    import agents
    from openai import AsyncOpenAI

    @agents.function_tool
    def weigh(species: str) -> str:
        return "5 kg"

    chat = client.create()
    chat.add("user", "Earlier")
    async with AsyncOpenAI(base_url=f"{model.url}/v1", api_key="none") as openai:
        llm = agents.OpenAIChatCompletionsModel("gpt-4o-mini", openai)
        agent = agents.Agent("Scales", model=llm, tools=[weigh])
        for text in ("use a tool", "Thanks"):
            config = agents.RunConfig(tracing_disabled=True)
            await agents.Runner.run(agent, text, session=chat.agents_session(), run_config=config)
    texts = ["Earlier", "use a tool", "", "5 kg", "Re: 5 kg", "Thanks"]
    assert [m.get("content") or "" for m in model.requests[-1]["messages"]] == texts
    assert [m.body for m in chat.messages()] == [*texts, "Re: Thanks"]
