"""The traits of `ChatStore`. A value that can't be right stops the extension from loading."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec
from jupyter_core.paths import jupyter_data_dir
from sqlalchemy import URL
from traitlets import Dict, Enum, Float, Int, List, TraitError, Unicode, default, validate
from traitlets.config import LoggingConfigurable

from ..providers.pricing import Price

DEFAULT_OWNER = "local"
_CENTURY = 36_500


def local_folder() -> Path:
    """The store's folder in Jupyter's data directory."""
    return Path(jupyter_data_dir(), "chat_store")


def default_db_url() -> str:
    return URL.create("sqlite", database=str(local_folder() / "chat.sqlite")).render_as_string()


def default_attachments_url() -> str:
    return str(local_folder() / "attachments")


class StoreSettings(LoggingConfigurable):
    """The traits alone, for code that needs them without a running `ChatStore`."""

    db_url = Unicode(
        help="""An SQLite or PostgreSQL URL. The default is the environment variable
        JUPYTER_CHAT_STORE_DB_URL, else chat_store/chat.sqlite in Jupyter's data directory."""
    ).tag(config=True)
    attachments_url = Unicode(
        help="A folder or fsspec URL for attachments. The default is chat_store/attachments there."
    ).tag(config=True)
    attachments_options = Dict(help="Storage options for the fsspec URL.").tag(config=True)
    owner = Unicode(
        None,
        allow_none=True,
        help="""The account whose history this server keeps. The default is the owner of a
        PostgreSQL login that `db add-user` made, else `local`.""",
    ).tag(config=True)
    journal_mode = Enum(
        ["auto", "wal", "delete"],
        "auto",
        help="SQLite's journal. auto is wal on a local disk, and delete on a network one.",
    ).tag(config=True)
    timeout = Float(5.0, min=0, help="Seconds to wait for a lock or a connection.").tag(config=True)
    reply_timeout = Float(
        30.0, min=0, help="Seconds to wait for PostgreSQL when it says nothing."
    ).tag(config=True)
    retention_days = Float(
        None,
        allow_none=True,
        max=_CENTURY,
        help="Delete a conversation this long after its last message, unless it is pinned.",
    ).tag(config=True)
    max_retention_days = Float(
        None,
        allow_none=True,
        max=_CENTURY,
        help="The same, but for pinned conversations too, and whatever their `expires_at`.",
    ).tag(config=True)
    max_tags = Int(1000, min=1, help="The most tags that a conversation can be given.").tag(
        config=True
    )
    prices = Dict(
        help="""US dollars for a million tokens, by model, `provider/model` or glob. Each has
        `input` and `output`, and may have `cached_input`, `cache_write`, `cache_write_1h`,
        `web_search` (for one search) and `tiers` (such rates by service tier)."""
    ).tag(config=True)
    redact_patterns = List(Unicode(), help="Regular expressions to mask in all stored text.").tag(
        config=True
    )

    @default("db_url")
    def _default_db_url(self) -> str:
        return os.environ.get("JUPYTER_CHAT_STORE_DB_URL") or default_db_url()

    @default("attachments_url")
    def _default_attachments_url(self) -> str:
        return default_attachments_url()

    @validate("retention_days", "max_retention_days")
    def _check_days(self, proposal: Any) -> Any:
        if proposal.value is not None and not proposal.value > 0:
            name = proposal.trait.name
            raise TraitError(f"`ChatStore.{name}` must be above 0. To keep everything, unset it.")
        return proposal.value

    def parsed_prices(self) -> dict[str, Price]:
        """The `prices` trait as `Price` records. Raises `TraitError` if an entry is wrong."""
        parsed = {}
        for model, price in self.prices.items():
            try:
                parsed[model] = msgspec.convert(price, Price)
            except msgspec.ValidationError as error:
                raise TraitError(f"`ChatStore.prices[{model!r}]` is wrong: {error}.") from None
        return parsed

    def parsed_patterns(self) -> list[re.Pattern[str]]:
        """The `redact_patterns` trait, compiled. Raises `TraitError` if a pattern is wrong."""
        try:
            return [re.compile(pattern) for pattern in self.redact_patterns]
        except re.error as error:
            raise TraitError(f"`ChatStore.redact_patterns` has a bad pattern: {error}.") from None
