"""An OTLP receiver on loopback, which decodes what it gets with OpenTelemetry's own schemas."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import needs


def attributes(item):
    return {pair.key: _plain(pair.value) for pair in item.attributes}


def _plain(value):
    inner = getattr(value, value.WhichOneof("value"))
    return [_plain(each) for each in inner.values] if value.HasField("array_value") else inner


class Collector(ThreadingHTTPServer):
    def __init__(self):
        needs("opentelemetry")
        needs("opentelemetry.exporter")
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.spans, self.events, self.resources, self.headers = [], [], [], []
        self.received = b""
        self.answering = threading.Event()
        """Clear this, and each request hangs."""
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def take(self, path, body):
        from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

        self.received += body
        if path == "/v1/traces":
            for group in traces.ExportTraceServiceRequest.FromString(body).resource_spans:
                self.resources.append(attributes(group.resource))
                self.spans += [span for scope in group.scope_spans for span in scope.spans]
        else:
            assert path == "/v1/logs"
            for group in logs.ExportLogsServiceRequest.FromString(body).resource_logs:
                self.events += [event for scope in group.scope_logs for event in scope.log_records]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.headers.append(self.headers)
        self.server.take(self.path, self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.answering.is_set():
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()
        self.server.answering.wait()

    def log_message(self, *args):
        pass
