"""Observes model calls as they are made: in the HTTP clients, and in two libraries' callbacks.

A *listener* hooks into one client or library. It fills in a `Call`, and reports it to the current
*recorder*, which is a persona's turn in the server or a recording in a kernel. `calls.py` defines
both.

- `wire/` has the listeners in the HTTP clients, which hear any library that is built on them.
- `langchain.py` and `litellm.py` add what only those libraries know, such as tags and cache hits.
- `nesting.py`, `retries.py` and `heard.py` make sure that each call is counted once.
- `messages.py` and `steps.py` turn a `Call` into the records that are stored, and `chunks.py` makes
  a `Call` from a stream that the user reads.

To listen to another library, write a module with an `attach(library)` function, and add it to
`LISTENERS` in `registry.py`. To read another provider's requests or responses, see `providers/`.
"""
