import pytest

from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import decode

# Left to its own ranking, charset-normalizer misreads several of these.
TEXTS = [
    "a: é\n ",
    "a: 1\n# café\n",
    "\x1b[1mmds:\x1b[0m Not affected\n",
    "1\u00a0234;“x” €\n",
    "1,2,3\n" * 50,
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("text", TEXTS)
def test_a_text_reads_the_same_however_it_was_saved(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding), "file") == text


def test_what_is_not_text_is_refused():
    with pytest.raises(InputError, match="file: not text"):
        decode(b"\x7fELF\x02\x01\x01" + bytes(9), "file")
