"""The client of the role `server`, against servers on loopback that misbehave in known ways."""

import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from bootmatrix.util import shipped
from bootmatrix.workloads.program import build

BODY = b"the file's bytes"
GOOD = b"HTTP/1.1 200 OK\r\n\r\n" + BODY


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOOTMATRIX_CACHE", str(tmp_path_factory.mktemp("cache")))
        return build(shipped.ROLES / "workload_server/files/http_load.c")


def load(program, folder, reply_to, rate):
    """One connection for one second."""

    def serve():
        connection, _ = server.accept()
        with connection, suppress(ConnectionError):
            number = 0
            while connection.recv(4096) and (reply := reply_to(number)):
                connection.sendall(reply)
                number += 1

    (folder / "file").write_bytes(BODY)
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(30)
        pool.submit(serve)
        arguments = [*server.getsockname(), folder / "file", 1, 1, rate]
        return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, timeout=30)


def test_a_stall_counts_in_every_request_that_it_held_up(program, tmp_path):
    def stall_once(number):
        time.sleep(0.3 if number == 5 else 0)
        return GOOD

    output = load(program, tmp_path, stall_once, rate=100).stdout
    figures = {name: float(value) for name, value in re.findall(r"^(\w+) (\S+)", output, re.M)}
    assert "(100 replies)" in output
    # Thirty requests wait 300, 290, ... 10 ms. Timing each from its sending would give a mean of 3 ms.
    assert figures["latency"] >= 46_000
    assert 289_000 <= figures["latency_p99"] < figures["latency_max"]
    assert figures["latency_p999"] == pytest.approx(figures["latency_max"], rel=0.001)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (GOOD.replace(b"200 OK", b"404 Not Found"), "refused a request"),
        (GOOD.replace(b"bytes", b"BYTES"), "not the file"),
        (GOOD + b"more", "not the file"),
        (b"", "closed a connection"),
    ],
)
def test_one_bad_reply_gives_no_figures(program, tmp_path, reply, cause):
    finished = load(program, tmp_path, lambda number: reply if number == 9 else GOOD, rate=0)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert cause in finished.stderr
