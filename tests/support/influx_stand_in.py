"""A loopback HTTP server with scripted answers, for what a real InfluxDB 1.x cannot be made to say."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

HANG_UP = (0, b"")


@contextmanager
def stand_in(*answers):
    """Each answer is a status and a body. The last one is repeated."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, answer = answers[min(len(requests), len(answers) - 1)]
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if status:
                self.send_response(status)
                self.send_header("Location", "/login")
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()
            thread.join()
