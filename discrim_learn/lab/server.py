"""The lab's web server, which answers its own page on this computer and nothing else."""

import json
import select
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import PurePath
from socketserver import ThreadingTCPServer

from discrim_learn.errors import InputError
from discrim_learn.lab import PageData, limits
from discrim_learn.lab.answers import PARTS, answer
from discrim_learn.lab.examples import setup
from discrim_learn.lab.pool import Pool, WorkerDied
from discrim_learn.lab.worker import Cancelled

USUAL_PORT = 2718  # The same each time, so that a link on a slide goes on working.

_STATIC = {f"/{file.name}": file for file in (files(__package__) / "static").iterdir()}
_STATIC["/"] = _STATIC["/index.html"]
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# Under this policy the browser runs no script but the lab's, and fetches nothing from elsewhere.
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"


def serve(port: int | None, announce: Callable[[str], object]) -> None:
    """Serve the lab until Ctrl-C, and `announce` its address. Call it on the main thread."""
    with _listening(port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            announce(f"http://127.0.0.1:{server.server_address[1]}/")
            server.pool.work()
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    """This is no HTTPServer, since that looks up its own name, which can stall on a Mac."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        # Reuse frees the port of a lab that has just ended. On Windows it takes a running lab's.
        self.allow_reuse_address = sys.platform != "win32"
        super().__init__(("127.0.0.1", port), _Handler)
        self.pool = Pool()


def _listening(port: int | None) -> _Server:
    """A server on this port. Without one, it is on the usual port, or else on any free one."""
    try:
        return _Server(port or USUAL_PORT)
    except OSError as error:
        if port is None:
            return _Server(0)
        raise InputError(f"Cannot use port {port}: {error.strerror}. Choose another.") from error


def _answer_or_fault(part: str, body: bytes) -> PageData:
    """A worker's job. A fault is printed by the process that has its traceback."""
    try:
        return answer(part, body)
    except Exception as error:
        traceback.print_exc()
        name = type(error).__name__
        return {"problem": f"A fault in discrim_learn ({name}). The terminal has the details."}


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self._is_ours():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif path == "/setup":
            self._send(json.dumps(setup()).encode(), "application/json")
        elif path in _STATIC:
            file = _STATIC[path]
            self._send(file.read_bytes(), _TYPES[PurePath(file.name).suffix])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        part = self.path[1:]
        length = self.headers.get("Content-Length", "")
        if not self._is_ours() or self.headers.get_content_type() != "application/json":
            self.send_error(HTTPStatus.FORBIDDEN)
        elif part not in PARTS:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not length.isdecimal() or int(length) > limits.REQUEST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            reply = self._answer(part, self.rfile.read(int(length)))
            self._send(json.dumps(reply).encode(), "application/json")

    def _is_ours(self) -> bool:
        """Whether the request comes from the lab's page.

        Another site's page would name itself as the origin, or as the host if it rebinds DNS.
        """
        host = self.headers.get("Host", "")
        is_local = host.partition(":")[0] in ("127.0.0.1", "localhost")
        return is_local and self.headers.get("Origin") in (None, f"http://{host}")

    def _answer(self, part: str, body: bytes) -> PageData:
        deadline = time.monotonic() + limits.SECONDS

        def unwanted() -> bool:
            # The page hangs up when an edit outdates a request, and its socket turns readable.
            has_hung_up = any(select.select([self.connection], [], [], 0))
            return has_hung_up or time.monotonic() > deadline

        tab = self.headers.get("Lab-Tab")
        try:
            return self.server.pool.ask(tab, partial(_answer_or_fault, part, body), unwanted)
        except Cancelled:
            return {"problem": f"Stopped after {limits.SECONDS} seconds. {limits.ASK_FOR_LESS}"}
        except WorkerDied:
            return {"problem": f"The run died, perhaps out of memory. {limits.ASK_FOR_LESS}"}

    def _send(self, body: bytes, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page has hung up.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """The terminal shows only the address, and faults."""
