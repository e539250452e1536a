"""Gives each user of a JupyterHub their own login to one shared chat store.

Add your authenticator and spawner as usual. Start the hub with the database admin's URL in
CHAT_STORE_ADMIN_URL, after `jupyter chat-store db upgrade`. docs/jupyterhub.md has the steps.
"""

import asyncio
import hashlib
import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821

# Taken out of the environment, so that no spawner can pass it on to a user.
ADMIN_URL = os.environ.pop("CHAT_STORE_ADMIN_URL")
LOGINS = Path("chat-store-logins").absolute()
LOGINS.mkdir(mode=0o700, exist_ok=True)
one_at_a_time = asyncio.Lock()


async def add_user(name: str) -> str:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "jupyter_chat_store.cli", "db", "add-user", "--reset", "--", name),
        env=os.environ | {"JUPYTER_CHAT_STORE_DB_URL": ADMIN_URL},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    url, error = await process.communicate()
    if process.returncode:
        raise RuntimeError(error.decode().strip())
    return url.decode().strip()


async def give_login(spawner) -> None:
    """A login is made once and kept, since all of a user's servers share its password."""
    kept = LOGINS / hashlib.sha256(spawner.user.name.encode()).hexdigest()
    if not kept.exists():
        async with one_at_a_time:
            if not kept.exists():
                kept.write_text(await add_user(spawner.user.name))
    spawner.environment = spawner.environment | {"JUPYTER_CHAT_STORE_DB_URL": kept.read_text()}


c.Spawner.pre_spawn_hook = give_login
