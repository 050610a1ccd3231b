import socket

import pytest
from support.webhook import KEY, webhook

from bootmatrix.cli.nightly import summary as product
from bootmatrix.util.errors import BootmatrixError, InputError


@pytest.fixture
def inbox(monkeypatch):
    monkeypatch.setattr(product, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with webhook() as inbox:
        yield inbox


def post(url):
    product.read_webhook({product.WEBHOOK_VARIABLE: url}).post("größer")


def failure_of(url):
    with pytest.raises(BootmatrixError) as caught:
        post(url)
    assert KEY not in str(caught.value)
    return str(caught.value)


def test_a_post_is_json_with_a_text(inbox):
    post(f" {inbox.url}\r\n")
    assert inbox.requests == [("POST", f"/hooks/{KEY}", "application/json")]
    assert inbox.messages == ["größer"]


def test_a_busy_server_is_tried_again(inbox):
    inbox.answers += [429, 503]
    post(inbox.url)
    assert inbox.messages == ["größer"]


@pytest.mark.parametrize(("status", "tries"), [(302, 1), (307, 1), (403, 1), (404, 1), (500, 3)])
def test_a_refusal_is_named_without_the_url(inbox, status, tries):
    inbox.answers += [status] * 3
    assert f"HTTP {status}" in failure_of(inbox.url)
    assert len(inbox.requests) == tries


@pytest.mark.usefixtures("inbox")
def test_a_dead_or_silent_server_is_named_without_the_url(monkeypatch):
    monkeypatch.setattr(product, "_TIMEOUT_SECONDS", 0.1)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{server.getsockname()[1]}/{KEY}"
        assert "Connection refused" in failure_of(url)
        server.listen()
        assert "no answer" in failure_of(url)


@pytest.mark.parametrize(
    "url", ["chat/{}", "ftp://chat/{}", "https:///{}", "https://a:b/{}", "https://a/ {}", "https://u:{}@a/"]
)
def test_what_is_no_address_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match=product.WEBHOOK_VARIABLE) as caught:
        product.read_webhook({product.WEBHOOK_VARIABLE: url.format(KEY)})
    assert KEY not in str(caught.value)
