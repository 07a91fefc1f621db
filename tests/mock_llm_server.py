"""A mock OpenAI-compatible endpoint on the loopback interface."""

import json
import select
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMPACT_REPLY = "2 L:overhead"
JSON_REPLY = json.dumps(
    {"periods": [{"seconds": 2, "left_upper_limb": "arm overhead", "spine": ""}]}
)


class MockLlmHandler(BaseHTTPRequestHandler):
    """Sends the server's `replies` in order, and repeats the last one.

    A reply is a text, a status code, a delay in seconds, or a (status, body) tuple.
    """

    def do_POST(self):
        request_body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((request_body, dict(self.headers)))
        self.server.request_times.append(time.monotonic())
        reply = self.server.replies[min(len(self.server.requests), len(self.server.replies)) - 1]
        if isinstance(reply, float):
            if select.select([self.connection], [], [], reply)[0]:  # readable means EOF
                self.server.disconnected.set()
            return None
        status, body = reply, {"error": {"message": f"no: {self.headers['Authorization']}"}}
        if isinstance(reply, str):
            is_truncated_json = reply.startswith("{") and not reply.endswith("}")
            finish_reason = "length" if is_truncated_json else "stop"
            status, body = (
                200,
                {"choices": [{"message": {"content": reply}, "finish_reason": finish_reason}]},
            )
        if isinstance(reply, tuple):
            status, body = reply
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        return self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serve_mock_llm():
    """Yield a running server, which records each request's body, headers and arrival time."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), MockLlmHandler)
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    server.requests, server.replies = [], [COMPACT_REPLY]
    server.request_times, server.disconnected = [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
