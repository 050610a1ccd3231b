import time

import pytest

from bootmatrix.util import waiting as module
from bootmatrix.util import web
from bootmatrix.util.waiting import listener, waiting


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr(module, "FIRST_SECONDS", 0.01)
    earlier = listener.set(lines.append)
    yield lines
    listener.reset(earlier)


def until(lines, count):
    deadline = time.monotonic() + 30
    while len(lines) < count and time.monotonic() < deadline:
        time.sleep(0.005)


def test_only_the_outermost_wait_speaks_and_only_while_it_lasts(said):
    with pytest.raises(KeyError), waiting("for the kettle", 600), waiting("for the water"):  # noqa: PT012
        until(said, 2)
        raise KeyError
    count = len(said)
    time.sleep(0.2)
    assert len(said) == count >= 2
    assert all(line.startswith("waiting for the kettle: ") for line in said)
    assert said[0].endswith(" s so far, of at most 10 min")
    with waiting("for the tea"):
        until(said, count + 1)
    assert said[-1].startswith("waiting for the tea: ")


def test_a_short_wait_says_nothing(said, monkeypatch):
    monkeypatch.setattr(module, "FIRST_SECONDS", 60)
    with waiting("for the kettle"):
        pass
    assert said == []


def test_a_download_is_named_without_its_password_or_token(said, monkeypatch):
    monkeypatch.setattr(web, "_download_once", lambda *_: until(said, 1))
    web.read("https://ann:hunter2@files.example/fio.zip?token=abc")
    assert said[0].startswith("waiting to download https://files.example/fio.zip: ")
