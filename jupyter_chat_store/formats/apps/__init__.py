"""The data exports of chat applications, in which a conversation is a tree of messages."""
