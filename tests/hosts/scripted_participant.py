"""An extension of Notebook Intelligence whose participant sends the frames of Claude Code mode."""

import asyncio

from notebook_intelligence import api


class Agent(api.ChatParticipant):
    id = name = description = "scripted"
    icon_path = None

    async def handle_chat_request(self, request, response, options=None):
        response.stream(api.MarkdownPartData(reasoning_content="Look "))
        await asyncio.sleep(0.2)  # So that the rest changes a message that is stored already.
        response.stream(api.MarkdownPartData(reasoning_content="first."))
        response.stream(api.ProgressData("Working"))
        response.stream(api.MarkdownData("Looking."))
        for status in ("in_progress", "completed"):
            response.stream(api.ToolCallData(id="t1", title="Read a.txt", status=status))
        response.stream(api.MarkdownData("Penguins."))
        if request.prompt == "Fail.":
            raise RuntimeError("A scripted failure.")


class Extension(api.NotebookIntelligenceExtension):
    def activate(self, host):
        host.register_chat_participant(Agent())
