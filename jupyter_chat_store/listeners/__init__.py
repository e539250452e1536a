"""Observes model calls as they are made, through the callbacks of the libraries that make them.

A *listener* is the callback for one library: `langchain.py` or `litellm.py`. It fills in a `Call`,
and reports it to the current *recorder*, which is a persona's turn in the server or a cell in a
kernel. `calls.py` defines both. `messages.py` and `steps.py` turn a `Call` into the records that
are stored, and `chunks.py` makes a `Call` from a stream that the user reads.

To listen to another library, write a module here with an `attach()` function, and add it to
`LISTENERS` in `registry.py`. To read another provider's responses, see `providers/` instead.
"""
