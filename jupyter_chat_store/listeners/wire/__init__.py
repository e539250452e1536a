"""Hears model calls in the HTTP clients, so that a library on top needs no listener of its own.

A module named after a client wraps that client's methods. Each wrapper passes the same arguments
on, and gives the same results and exceptions back. It only tells an `Attempt` what went by.

- `attempt.py` follows one HTTP request to a model, and fills in its `Call`.
- `body.py` reads the response's bytes, which `framing.py` cuts into a stream's events.
- `tapping.py` has the parts that the clients' wrappers share.

To hear another client, write a module here with `attach()` and `detach()`, and add it to
`LISTENERS` in `../registry.py`.
"""
