"""A stand-in for a chat server's incoming webhook, on loopback."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "k3y-of-the-hook"


@dataclass
class Inbox:
    url: str = ""
    answers: list = field(default_factory=list)
    """The statuses to give first. After them it is 200."""
    requests: list = field(default_factory=list)
    messages: list = field(default_factory=list)
    """The text of each post that was accepted."""


@contextmanager
def webhook():
    inbox = Inbox()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            inbox.requests.append((self.command, self.path, self.headers["Content-Type"]))
            status = inbox.answers.pop(0) if inbox.answers else 200
            if status == 200 and body:
                inbox.messages.append(json.loads(body)["text"])
            # Error pages often quote the path, which here is the secret.
            self.send_response(status, self.path)
            self.send_header("Location", "/login")
            self.end_headers()
            self.wfile.write(self.path.encode())

        do_GET = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        inbox.url = f"http://127.0.0.1:{server.server_port}/hooks/{KEY}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield inbox
        finally:
            server.shutdown()
