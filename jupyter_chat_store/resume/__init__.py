"""From the store back to live chats and their models."""
