"""Recognises a request to a model, and reads its prompt and its parameters.

- `apis.py` lists the APIs. Each is known by the end of its path and by the keys of its body,
  because hosts and the starts of paths vary. **To hear another API, add it to `APIS`.**
- `prompts.py` reads each API's prompt, and `parameters.py` reads settings such as the temperature.
- `sellers.py` names the company behind a host.
"""
