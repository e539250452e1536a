"""Reads which exporters the standard `OTEL_*` variables ask for. The SDK reads all the others."""

import os
from typing import Literal

Signal = Literal["traces", "logs"]

_OTLP_EXPORTERS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


def exporter_names(signal: Signal) -> list[str]:
    """The entry points' names of the exporters for a signal.

    Unlike the SDK's own default, which is a collector on localhost, there are none unless a
    variable names an exporter or an endpoint.
    """
    if _variable("SDK_DISABLED") == "true":
        return []
    default = "otlp" if _otlp_variable(signal, "ENDPOINT") else "none"
    names = [name.strip() for name in (_variable(f"{signal}_EXPORTER") or default).split(",")]
    protocol = _otlp_variable(signal, "PROTOCOL") or "http/protobuf"
    otlp = _OTLP_EXPORTERS.get(protocol, f"otlp ({protocol})")
    return [otlp if name == "otlp" else name for name in names if name not in ("", "none")]


def _otlp_variable(signal: Signal, name: str) -> str:
    return _variable(f"EXPORTER_OTLP_{signal}_{name}") or _variable(f"EXPORTER_OTLP_{name}")


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name.upper()}", "").strip().lower()
