"""Tells monitoring systems of the model calls and the ratings that this server stores.

- `reporter.py` has the traits, hears each commit, and passes on what it stored.
- `settling.py` makes one report of a call that is stored several times.
- `metrics.py` has the Prometheus metrics, which Jupyter Server serves at `/metrics`.
- `otel/` exports spans and events with OpenTelemetry, if the environment asks for that.
"""

from .reporter import ChatTelemetry

__all__ = ["ChatTelemetry"]
