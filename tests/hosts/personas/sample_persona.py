"""Personas as third parties write them. Only two know that the store exists."""

import asyncio
import datetime
import json
import sys
from pathlib import Path

from jupyter_ai_acp_client.base_acp_persona import BaseAcpPersona
from jupyter_ai_persona_manager import BasePersona, PersonaDefaults
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import BaseModel

MODEL = "openai/gpt-4o-mini"
WITH_USAGE = {"stream": True, "stream_options": {"include_usage": True}}


def prompt(text):
    return [{"role": "user", "content": text}]


async def complete(text, **options):
    import litellm

    return await litellm.acompletion(model=MODEL, messages=prompt(text), **options)


class Sample:
    task = None

    @property
    def defaults(self):
        name = type(self).__name__
        return PersonaDefaults(name=name, description=name, avatar_path=__file__, system_prompt="")

    async def process_message(self, message):
        self.task = asyncio.current_task()
        await self.answer(message.body)

    async def cancel_response(self):
        self.task.cancel()


class Provider(BaseChatModel):
    info: dict

    @property
    def _llm_type(self):
        return "test"

    def _generate(self, messages, *args, **kwargs):
        reply = ChatGeneration(message=AIMessage("Hello"), generation_info=self.info)
        return ChatResult(generations=[reply])

    def _stream(self, messages, *args, **kwargs):
        yield ChatGenerationChunk(message=AIMessageChunk("Hel"))
        yield ChatGenerationChunk(message=AIMessageChunk("lo"), generation_info=self.info)


class Foobar(Sample, BasePersona):
    async def answer(self, text):
        model = Provider(info={"test_metadata_field": "foobar"})
        await self.stream_message(chunk.content async for chunk in model.astream(text))


class Rating(BaseModel):
    score: int


class OddValues(Sample, BasePersona):
    async def answer(self, text):
        inner = {"when": datetime.date(2026, 1, 2), "bytes": b"x", "nan": float("nan")}
        inner["self"] = inner
        model = Provider(info={"rating": Rating(score=1), "inner": inner})
        self.send_message((await asyncio.to_thread(model.invoke, text)).content)


class Anthropic(Sample, BasePersona):
    async def answer(self, text):
        from langchain_anthropic import ChatAnthropic

        model = ChatAnthropic(model="claude-sonnet-4-5")
        await self.stream_message(chunk.text async for chunk in model.astream(text))


class Direct(Sample, BasePersona):
    async def answer(self, text):
        await self.stream_message(c async for c in await complete(text, **WITH_USAGE) if c.choices)


class DirectWithoutUsage(Sample, BasePersona):
    async def answer(self, text):
        await self.stream_message(await complete(text, stream=True))


class StopsReading(Sample, BasePersona):
    async def answer(self, text):
        async def chunks():
            async for chunk in await complete(text, **WITH_USAGE):
                if chunk.choices[0].finish_reason:
                    return
                yield chunk

        await self.stream_message(chunks())


class OwnKey(Sample, BasePersona):
    async def answer(self, text):
        await complete(text, api_key="a-key-from-the-personas-own-config")


class Background(Sample, BasePersona):
    async def answer(self, text):
        async def later():
            await self.stream_message(
                c async for c in await complete(text, **WITH_USAGE) if c.choices
            )

        self.task = asyncio.create_task(later())


class DirectTools(Sample, BasePersona):
    async def answer(self, text):
        import litellm

        asked = (await complete(text)).choices[0].message
        result = {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "sunny"}
        messages = [*prompt(text), asked.model_dump(), result]
        reply = await asyncio.to_thread(litellm.completion, model=MODEL, messages=messages)
        self.send_message(reply.choices[0].message.content)


class Several(Sample, BasePersona):
    """Asks for each word of the prompt at once, and sends the answers last first."""

    async def answer(self, text):
        from langchain_litellm import ChatLiteLLM

        self.send_message("Thinking...")
        batch = await ChatLiteLLM(model=MODEL).agenerate([[AIMessage(w)] for w in text.split()])
        for (reply,) in reversed(batch.generations):
            self.send_message(reply.text)


class OwnInfo(Sample, BasePersona):
    async def answer(self, text):
        self.send_message((await complete(text)).choices[0].message.content)
        sent = self.chat.get_messages()[-1]
        sent.metadata = json.loads('{"generation_info": {"mine": true}, "other": 1}')
        self.chat.update_message(sent)


class ByHand(Sample, BasePersona):
    async def answer(self, text):
        from openai import AsyncOpenAI

        from jupyter_chat_store import record_generation

        reply = await AsyncOpenAI().chat.completions.create(model="gpt-4o", messages=prompt(text))
        record_generation(reply)
        record_generation(await complete(text))
        self.send_message(reply.choices[0].message.content)


class Sdk(Sample, BasePersona):
    async def answer(self, text):
        from openai import AsyncOpenAI

        client = AsyncOpenAI()
        reply = await client.chat.completions.create(model="gpt-4o", messages=prompt(text))
        await client.embeddings.create(model="text-embedding-3-small", input=text)
        self.send_message(reply.choices[0].message.content)


class Plain(Sample, BasePersona):
    async def answer(self, text):
        self.send_message("No model was asked.")


class Remembers(Sample, BasePersona):
    async def answer(self, text):
        from jupyter_chat_store import history

        self.send_message("Thinking...")
        self.send_message(json.dumps([message["content"] for message in await history(self)]))


class Reasons(Sample, BasePersona):
    async def answer(self, text):
        import litellm

        from jupyter_chat_store import history

        messages = [*await history(self, reasoning=True), {"role": "user", "content": text}]
        response = await litellm.acompletion("deepseek/deepseek-reasoner", messages)
        self.send_message(response.choices[0].message.content)


class Agent(BaseAcpPersona):
    defaults = Sample.defaults

    def __init__(self, *args, **kwargs):
        script = str(Path(__file__).with_name("scripted_agent.py"))
        super().__init__(*args, executable=[sys.executable, script], **kwargs)


class Counter(Sample, BasePersona):
    async def answer(self, text):
        async def chunks():
            yield "One"
            yield " two"

        await self.stream_message(chunks())
