"""Exports calls as spans and ratings as events, in OpenTelemetry's conventions for generative AI.

- `environment.py` reads which exporters the `OTEL_*` variables ask for.
- `export.py` queues the calls and ratings, and sends them from one task.
- `attributes.py` and `text.py` put them into the conventions' terms.
- `sdk.py` is the only module that imports OpenTelemetry, which is an optional dependency.
"""
