"""Reads what model providers send and take: text, tool calls, tokens and cost.

Code that interprets a provider's data belongs here. It only reads values that it is given, and is
shared by the store, the importers, the listeners and the client.

**To add a provider, write a module in `shapes/`.** That package's docstring has the steps.

- `generations.py` is the way in: it fills in a `Generation` from the provider's response.
- `requests/` recognises and reads requests, and `streams/` puts a stream's events together.
- `summary.py` has the fields that every response is translated into.
- `openai_messages.py` reads OpenAI-style messages, as found in prompts and in files.
  `anthropic_messages.py` and `gemini_contents.py` read those providers' into the same form.
- `langchain.py` and `litellm.py` read what those libraries add to a response, and
  `responses.py` turns a library's response object into JSON.
- `pricing.py` works out costs. `billing.py` tells it what a call is charged for, and
  `price_list.py` looks that up in genai-prices.
- `payload.py` reads JSON that may have any shape.

Hooking into a library's calls is in `listeners/`, and file formats are in `formats/`.
"""
