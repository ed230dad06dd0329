"""The client's side of the wire: addresses, TLS, headers and what proxies answer."""

import socket
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request

import pytest
import trustme

from servers import Server, free_ports, needs_triton, open_url
from simplot import ExtractionTimeoutError, InputError, ServerError, Simplot, UsageError, protocol
from simplot.errors import ModelFailedError
from simplot.server.options import Options
from simplot.settings import Settings
from tiny_model import bars

KEY = {"X-Key": "secret"}


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    return folder


@pytest.fixture(scope="module")
def guarded(tiny, certificates):
    """A server that wants a key, and TLS for gRPC."""
    triton = [
        "--grpc-use-ssl=1",
        f"--grpc-server-cert={certificates / 'cert.pem'}",
        f"--grpc-server-key={certificates / 'key.pem'}",
        "--http-restricted-api=inference:x-key=secret",
        "--grpc-restricted-protocol=inference:key=secret",
    ]
    options = "--model", tiny["model"], "--cache-dir", tiny["cache_dir"], "--device", "cpu"
    with Server(*options, "--reader", "model", "--", *triton) as server:
        yield server


@contextmanager
def proxy(answer, certificates=None):
    """`answer(path, headers, body)` gives a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"]))
            status, headers, body = answer(self.path, dict(self.headers), sent)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates / "cert.pem", certificates / "key.pem")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http{'s' * bool(certificates)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forwarding_to(server):
    def answer(path, headers, body):
        reply = open_url(Request(server.urls["http"] + path.removeprefix("/charts"), body, headers))
        return reply.status, reply.headers, reply.read()

    return answer


@needs_triton
def test_https_with_a_key_behind_a_proxy(guarded, certificates, client):
    with proxy(forwarding_to(guarded), certificates) as url:
        remote = Simplot(url=f"{url}/charts", headers=KEY, ca_file=certificates / "ca.pem")
        assert remote.extract(bars(0)) == client.extract(bars(0))
        with pytest.raises(ServerError, match="no secure connection"):
            Simplot(url=url, headers=KEY).load()
    with pytest.raises(ServerError, match="403"):
        Simplot(url=guarded.urls["http"]).load()


@needs_triton
def test_grpc_with_tls_and_a_key(guarded, certificates, client):
    url, key = guarded.urls["grpc"].replace("grpc", "grpcs"), {"Triton-Grpc-Protocol-Key": "secret"}
    trusted = {"ca_file": certificates / "ca.pem", "retry_for": 0}
    assert Simplot(url=url, headers=key, **trusted).extract(bars(0)) == client.extract(bars(0))
    with pytest.raises(ServerError, match="restricted"):
        Simplot(url=url, **trusted).load()
    with pytest.raises(ServerError, match=r"(?i)handshake|certificate"):
        Simplot(url=url, headers=key, retry_for=0).load()


@needs_triton
def test_a_proxys_passing_errors_are_retried_and_its_size_limit_fails_one_chart(guarded, client):
    statuses = [200, 502, 429, 503, 200, 413]

    def answer(*request):
        status = statuses.pop(0)
        return forwarding_to(guarded)(*request) if status == 200 else (status, {}, b"<html>")

    with proxy(answer) as url, Simplot(url=url, headers=KEY) as remote:
        assert remote.extract(bars(0)) == client.extract(bars(0))
        with pytest.raises(InputError, match="too large"):
            remote.extract(bars(0))


def test_a_redirect_is_not_followed():
    reached = []
    with (
        proxy(lambda *request: reached.append(request) or (200, {}, b"")) as elsewhere,
        proxy(lambda *_: (307, {"Location": elsewhere}, b"")) as url,
        pytest.raises(ServerError, match="307"),
    ):
        Simplot(url=url, headers=KEY).load()
    assert not reached


def test_a_timeout_covers_connecting():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        remote = Simplot(url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        with remote, pytest.raises(ExtractionTimeoutError):
            remote.extract(bars(0), timeout=0.2)


def test_something_other_than_triton():
    with proxy(lambda *_: (200, {}, b"<html>")) as url, pytest.raises(ServerError, match="port"):
        Simplot(url=url).load()


@pytest.mark.parametrize(
    "options",
    [
        {"url": "localhost:8000"},
        {"url": "http://user:secret@localhost"},
        {"url": "grpc://localhost/path"},
        {"url": "http://localhost", "device": "cpu"},
        {"url": "http://localhost", "headers": {"Key": "secret\r\nOther: 1"}},
        {"url": "http://localhost", "ca_file": "ca.pem"},
        {"headers": KEY},
    ],
)
def test_wrong_options_are_refused_without_quoting_secrets(options):
    with pytest.raises(UsageError) as raised:
        Simplot(**options)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("served", "asked", "used"),
    [
        ({"reader": "model"}, {}, ("model", False)),
        ({"reader": "model"}, {"reader": "auto"}, ("auto", False)),
        ({"exact": True}, {"reader": "model"}, ("model", True)),
        ({"exact": True}, {"reader": "geometry"}, ("geometry", False)),
        ({"exact": True}, {"reader": "auto"}, ("auto", False)),
        ({"exact": True}, {"exact": False}, ("auto", False)),
    ],
)
def test_what_a_request_leaves_out_is_the_servers(served, asked, used):
    settings = Options(**asked).applied_to(Settings(**served, max_patches=64, max_tokens=9))
    assert (settings.reader, settings.exact) == used


def test_a_models_failure_keeps_its_class_on_the_wire():
    error = protocol.error_in(protocol.message_of(ModelFailedError("the model failed: no memory")))
    assert (type(error), error.reason) == (ModelFailedError, "the model failed: no memory")


def test_a_default_is_sent_only_if_it_is_named():
    for options in {}, {"reader": "auto"}, {"exact": False}:
        assert Simplot(url="http://localhost", **options).settings.for_request() == options


def test_a_key_is_not_shown():
    assert "secret" not in repr(Simplot(url="http://localhost", headers=KEY).settings)


def test_a_client_loads_no_model_and_names_a_server_that_is_down(example_chart):
    url = f"http://127.0.0.1:{free_ports()}"
    command = ["-X", "importtime", "-m", "simplot", "extract", example_chart, "--url", url]
    done = subprocess.run(
        [sys.executable, *command, "--retry-for", "0"], capture_output=True, text=True
    )
    assert f"Error: {url} cannot be reached" in done.stderr
    assert (done.returncode, "onnx" in done.stderr) == (1, False)
