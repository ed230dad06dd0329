"""Runs Triton, and makes up for two things that it does not do.

It reports itself healthy after a model's process has died. And when told to stop, it goes on taking
requests over open HTTP connections, and waits for those to close.
"""

import os
import secrets
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Listener, wait
from pathlib import Path

from simplot.errors import ServerError
from simplot.server.control import DRAIN, VARIABLE

_POLL_SECONDS = 0.1
_EXIT_SECONDS = 3  # for Triton to send the last responses and leave by itself


def supervise(command: Sequence[str], environment: Mapping[str, str], grace: float) -> None:
    """Returns after SIGTERM or Ctrl-C. A second one does not wait for open requests."""
    signals: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # under nohup
            signal.signal(number, lambda received, _: signals.append(received))
    instances: list[Connection] = []
    memory = f"simplot_{secrets.token_hex(8)}_"
    with tempfile.TemporaryDirectory() as folder, Listener(f"{folder}/control") as listener:
        threading.Thread(target=_accept, args=[listener, instances], daemon=True).start()
        triton = subprocess.Popen(
            [*command, f"--backend-config=python,shm-region-prefix-name={memory}"],
            env={**os.environ, **environment, VARIABLE: listener.address},
            start_new_session=True,  # Ctrl-C is for this process alone
        )
        try:
            while not signals:
                has_died = wait(list(instances), _POLL_SECONDS)
                if has_died or triton.poll() is not None:
                    raise ServerError("the server stopped by itself; any cause is logged above")
            triton.terminate()
            if instances:
                _drain(list(instances), time.monotonic() + grace, signals)
                with suppress(subprocess.TimeoutExpired):
                    triton.wait(_EXIT_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(triton.pid, signal.SIGKILL)
            triton.wait()
            for region in Path("/dev/shm").glob(f"{memory}*"):
                region.unlink(missing_ok=True)


def _accept(listener: Listener, instances: list[Connection]) -> None:
    with suppress(OSError):
        while True:
            instances.append(listener.accept())


def _drain(busy: list[Connection], deadline: float, signals: list[int]) -> None:
    for instance in busy:
        with suppress(OSError):
            instance.send_bytes(DRAIN)
    while busy and time.monotonic() < deadline and len(signals) < 2:
        answered = wait(busy, _POLL_SECONDS)
        busy = [instance for instance in busy if instance not in answered]
