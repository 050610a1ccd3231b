"""Picking a package's records out of a repository's index, which can be hundreds of megabytes of text."""

import hashlib
import io
from collections.abc import Sequence

from bootmatrix.util import web
from bootmatrix.util.archives.damage import DAMAGE
from bootmatrix.util.archives.streams import CHUNK, plain


def records(urls: Sequence[str], checksum: tuple[str, str], separator: bytes, mark: bytes) -> list[bytes]:
    """The records that hold `mark`, from the first of the URLs that exists."""
    data = next((data for url in urls if (data := web.read(url)) is not None), None)
    if data is None:
        raise web.RepositoryError(urls[-1], "the repository lists this index but lacks it")
    if hashlib.new(checksum[0], data).hexdigest() != checksum[1]:
        raise web.RepositoryError(urls[-1], "it does not have the checksum that the repository lists")
    found, unfinished = [], b""
    try:
        text = plain(io.BytesIO(data))
        while chunk := text.read(CHUNK):
            *finished, unfinished = (unfinished + chunk).split(separator)
            found += [record for record in finished if mark in record]
    except (*DAMAGE, OSError) as error:
        raise web.RepositoryError(urls[-1], "it cannot be decompressed") from error
    return [*found, unfinished] if mark in unfinished else found
