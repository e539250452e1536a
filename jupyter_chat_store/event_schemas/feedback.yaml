"$id": https://events.jupyter.org/jupyter_chat_store/feedback/v1
version: "1"
title: A message was rated
description: Sent after feedback is given, changed or taken back, without its comment.
type: object
required: [conversation_id, message_id, rating, provider, model, response_id]
properties:
  conversation_id:
    type: string
    description: The conversation's id.
  message_id:
    type: string
    description: The message's id.
  rating:
    enum: [1, -1, null]
    description: Null if the rating was taken back.
  provider:
    type: [string, "null"]
    description: The provider of the message's last model call.
  model:
    type: [string, "null"]
    description: The model of that call.
  response_id:
    type: [string, "null"]
    description: The provider's id for that call.
