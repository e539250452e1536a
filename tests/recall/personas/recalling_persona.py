"""ACP personas whose agent notes each session's MCP servers in the file that `GIVEN` names."""

import os
import sys
from pathlib import Path

from jupyter_ai_acp_client.base_acp_persona import BaseAcpPersona
from jupyter_ai_persona_manager import PersonaDefaults


class Recalling:
    @property
    def defaults(self):
        name = type(self).__name__
        return PersonaDefaults(name=name, description=name, avatar_path="", system_prompt="")

    def __init__(self, *args, **kwargs):
        script = str(Path(__file__).with_name("recalling_agent.py"))
        command = [sys.executable, script, os.environ["GIVEN"], type(self).__name__.lower()]
        super().__init__(*args, executable=command, **kwargs)


class Loads(Recalling, BaseAcpPersona):
    pass


class Forgets(Recalling, BaseAcpPersona):
    pass
