"""Serves a stage to the browser: on loopback, to whoever knows the secret, and to no other site.

The page asks for each frame when it has drawn the last, so a slow or closed browser leaves nothing queued.
"""

import asyncio
import secrets
import threading
import time
from concurrent.futures import Future
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
from tornado import httpserver, netutil, web

from rfduel.core.errors import InputError
from rfduel.live.stage import Stage

_HOST_NAMES = ("127.0.0.1", "localhost")
_MAX_BODY_BYTES = 2**17
_MOST_SHARE = 0.02
"""Of a hurried run's time that frames may take, however many pages ask for them."""
_LONGEST_REST_S = 1.0
_FAREWELL_S = 2.0
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode


class Server:
    """Runs in a thread of its own from the moment it is made."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.secret, self.files = stage, secrets.token_urlsafe(24), _page_files()
        self.watched = threading.Event()
        """Set once a page has asked for a frame."""
        self._told_of_end = threading.Event()
        self._turn = asyncio.Lock()
        self._asked_s = self._rested_s = self._used_s = 0.0
        self._sockets = netutil.bind_sockets(0, _HOST_NAMES[0])
        self.address = f"http://{_HOST_NAMES[0]}:{self._sockets[0].getsockname()[1]}/{self.secret}/"
        self._closing: Future[None] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), name="live", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """A page that is watching first gets a moment to learn how the run ended."""
        if time.monotonic() - self._asked_s < _FAREWELL_S:
            self._told_of_end.wait(_FAREWELL_S)
        self._closing.set_result(None)
        self._thread.join(_FAREWELL_S)

    async def frame(self, row: int | None) -> bytes:
        self.watched.set()
        self._asked_s = time.monotonic()
        async with self._turn:
            while self.stage.hurried and (rest_s := self._rested_s - time.monotonic()) > 0:
                await asyncio.sleep(min(rest_s, 0.1))
            started_s = time.monotonic()
            frame = self.stage.frame(row)
            body = _encode(frame)
            used_s, self._used_s = time.thread_time() - self._used_s, time.thread_time()
            # On a busy computer, the wall's time is longer.
            used_s = max(used_s, time.monotonic() - started_s)
            self._rested_s = time.monotonic() + min(used_s / _MOST_SHARE, _LONGEST_REST_S)
        if frame["status"] != "live":
            self._told_of_end.set()
        return body

    async def _serve(self) -> None:
        routes: Any = [(r"/([\w-]*)/?([\w.]*)", _Handler, {"server": self})]
        # A log would hold the secret.
        application = web.Application(routes, log_function=lambda handler: None)
        http = httpserver.HTTPServer(
            application, max_body_size=_MAX_BODY_BYTES, idle_connection_timeout=60, body_timeout=10
        )
        http.add_sockets(self._sockets)
        await asyncio.wrap_future(self._closing)
        http.stop()
        await http.close_all_connections()


class _Handler(web.RequestHandler):
    def initialize(self, server: Server) -> None:
        self._server = server

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def compute_etag(self) -> None:
        """Nothing is cached."""

    def prepare(self) -> None:
        request, headers = self.request, self.request.headers
        own_origin = f"http://{request.host}"
        # Another site may link to the page, if it has been given the address, but load no part of it.
        own_site = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not (
            request.host_name in _HOST_NAMES  # any port, for a tunnel
            and "Host" in headers
            and headers.get("Origin", own_origin if request.method == "GET" else None) == own_origin
            and (own_site or headers.get("Sec-Fetch-Dest") == "document")
            and secrets.compare_digest(self.path_args[0].encode(), self._server.secret.encode())
        ):
            self._refuse(403, "Open the whole address that rfduel printed.")

    async def get(self, secret: str, name: str) -> None:
        server = self._server
        if name == "run":
            self._answer("application/json", _encode(server.stage.describe()))
        elif name == "frame":
            row = self.get_query_argument("row", "")
            known = row.isdecimal() and len(row) < 20
            self._answer("application/json", await server.frame(int(row) if known else None))
        elif not name and not self.request.path.endswith("/"):
            self.redirect(f"/{secret}/")
        elif path := server.files.get(name or "page.html"):
            self._answer(_TYPES[path.suffix], path.read_bytes())
        else:
            self._refuse(404, "No such part of the page.")

    def post(self, secret: str, name: str) -> None:
        if name != "control":
            return self._refuse(404, "No such part of the page.")
        try:
            self._server.stage.control(self.request.body)
        except InputError as error:
            return self._refuse(400, str(error))
        return self.set_status(204)

    def _refuse(self, status: int, reason: str) -> None:
        self.set_status(status)
        self._answer("text/plain", reason.encode())

    def _answer(self, media_type: str, body: bytes) -> None:
        self.set_header("Content-Type", f"{media_type}; charset=utf-8")
        self.finish(body)


def _page_files() -> dict[str, Path]:
    plotly = metadata.distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    paths = [*Path(__file__).parent.iterdir(), Path(str(plotly))]
    return {path.name: path for path in paths if path.suffix in _TYPES}
