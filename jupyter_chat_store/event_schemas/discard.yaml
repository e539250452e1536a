"$id": https://events.jupyter.org/jupyter_chat_store/discard/v1
version: "1"
title: An open chat was deleted
description: >-
  Sent when both the conversation and the file of an open chat have been deleted. Our front end
  closes the chat's panels, so that they don't write the file again.
type: object
required: [chat_id]
properties:
  chat_id:
    type: string
    description: The chat's id in its host.
