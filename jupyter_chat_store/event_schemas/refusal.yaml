"$id": https://events.jupyter.org/jupyter_chat_store/refusal/v1
version: "1"
title: A damaged chat was kept from opening
description: >-
  Sent when a chat file needs a repair that can't be written. The chat panel only says that it
  can't open the chat, so our front end shows the cause.
type: object
required: [reason]
properties:
  reason:
    type: string
    description: A sentence for the user.
