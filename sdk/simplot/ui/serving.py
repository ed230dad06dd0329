"""Serves the page to this machine alone."""

import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request, Response
from nicegui import app, ui
from starlette.middleware.trustedhost import TrustedHostMiddleware

from simplot.client import Simplot
from simplot.documents.finder import Finder
from simplot.errors import ServerError
from simplot.index import Index
from simplot.ui.page import show

_HOST, _USUAL_PORT = "127.0.0.1", 8501
# The browser itself then refuses any other origin. Vue compiles its templates in the page.
_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<path d="M1 9h4v6H1zM6 2h4v13H6zM11 6h4v9h-4z" fill="#2456c8"/></svg>'
)


def serve(
    client: Simplot, index: Index | None, port: int | None, started: Callable[[str], None]
) -> None:
    site = FastAPI(openapi_url=None)
    # Another site could otherwise point its own name at this address, and read the index.
    site.add_middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    site.middleware("http")(_with_policy)
    finder = Finder()  # for the pictures of hits
    ui.page("/")(lambda: show(client, index, finder))
    ui.run_with(
        site, title="Simplot", favicon=_ICON, reconnect_timeout=60, show_welcome_message=False
    )
    with _listening(port) as listener, suppress(KeyboardInterrupt):
        app.on_startup(lambda: started(f"http://{_HOST}:{listener.getsockname()[1]}"))
        for part in client, finder:
            app.on_shutdown(part.close)  # which ends the threads that wait for it
        config = uvicorn.Config(site, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_HOST, 0))
        raise ServerError(f"port {port} cannot be used: {error.strerror}") from error


async def _with_policy(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await respond(request)
    response.headers["Content-Security-Policy"] = _POLICY
    return response
