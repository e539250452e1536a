from sqlalchemy import Index, Table

from .schema import _goes_with_conversation, _key, metadata

# Where a chat's file was before it was renamed while open. Its tabs reconnect by that name.
former_locations = Table(
    "chat_former_locations",
    metadata,
    *_key("conversation_id", "location_hash"),
    _goes_with_conversation(),
    Index("chat_former_locations_by_hash", "owner", "location_hash"),
)
