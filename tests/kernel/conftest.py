"""Kernels run on the same kind of server as the client's tests use."""

from tests.client.conftest import client, model, server

__all__ = ["client", "model", "server"]
