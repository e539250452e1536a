"$id": https://events.jupyter.org/jupyter_chat_store/conversation/v1
version: "1"
title: A stored conversation changed
description: Sent after a commit. Changes in quick succession are sent as one.
type: object
required: [conversation_id, version, action]
properties:
  conversation_id:
    type: string
    description: The conversation's id.
  version:
    type: integer
    description: Its version after the change.
  action:
    enum: [created, updated, deleted]
    description: What happened.
