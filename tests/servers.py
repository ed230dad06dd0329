"""Starts the real Triton, from an environment that has the `server` extra."""

import os
import random
import re
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

PYTHON = os.environ.get("SIMPLOT_SERVER_PYTHON")
needs_triton = pytest.mark.skipif(
    not PYTHON, reason="set SIMPLOT_SERVER_PYTHON to a Python that has the server extra"
)
open_url = build_opener(ProxyHandler({})).open


def free_ports():
    """The first of three, below those that the system gives to outgoing connections."""
    while True:
        port = random.randrange(20_000, 30_000)
        with suppress(OSError):
            for number in range(port, port + 3):
                socket.create_server(("127.0.0.1", number)).close()
            return port


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Server:
    def __init__(self, *arguments, environment=None):
        self.port = port = free_ports()
        self.urls = {"http": f"http://127.0.0.1:{port}", "grpc": f"grpc://127.0.0.1:{port + 1}"}
        self.command = [PYTHON, "-m", "simplot", "serve", "--port", str(port), *map(str, arguments)]
        self._environment = os.environ | (environment or {})

    def __enter__(self):
        self.process = subprocess.Popen(self.command, env=self._environment)
        try:
            wait_until(self._is_ready, 600)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.kill()

    def processes(self):
        """`simplot serve`, Triton and the model's process."""
        serve = psutil.Process(self.process.pid)
        return [serve, *serve.children(recursive=True)]

    def kill(self):
        """As a crash would: the supervisor then leaves too."""
        if self.process.poll() is None:
            processes = self.processes()
            for process in processes[1:] or processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait(60)

    def metric(self, name, **labels):
        text = open_url(f"http://127.0.0.1:{self.port + 2}/metrics").read().decode()
        found = re.findall(rf"^simplot_{name}{{(.*)}} (\S+)$", text, re.MULTILINE)
        wanted = [f'{key}="{value}"' for key, value in labels.items()]
        return sum(float(value) for own, value in found if all(label in own for label in wanted))

    def _is_ready(self):
        assert self.process.poll() is None, "the server ended"
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port + 2)).close()  # it opens last
            return open_url(f"{self.urls['http']}/v2/health/ready", timeout=5).status == 200
