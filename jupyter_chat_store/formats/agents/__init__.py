"""The logs of coding agents: files of JSON Lines, each of which is one whole conversation.

An agent keeps adding to its log, so a reader gives the same ids to a longer copy of it. Each model
call becomes one reply, and each tool's result a message of its own, which can arrive later.
"""
