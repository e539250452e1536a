"""Conversations and their messages: adding, reading, changing, forking and deleting them."""
