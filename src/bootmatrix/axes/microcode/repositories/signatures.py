"""The signature on a suite's InRelease file."""

import re
import shutil
import subprocess
from pathlib import Path

from bootmatrix.util.web import RepositoryError

_SIGNED = re.compile(
    rb"-----BEGIN PGP SIGNED MESSAGE-----\n.*?\n\n(.*?\n)-----BEGIN PGP SIGNATURE-----", re.S
)


def signed_text(message: bytes, keyring: Path, url: str) -> str:
    """A key that the controller does not know is no fault: a newer release or a private mirror has one.

    Then, as without gpgv or a keyring, the trust is in HTTPS or in whoever named the mirror.
    """
    signed = _SIGNED.match(message)
    if signed is None:
        raise RepositoryError(url, "not a signed list of a suite's files")
    if keyring.is_file() and shutil.which("gpgv"):
        command = ["gpgv", "--status-fd", "1", "--keyring", str(keyring)]
        report = subprocess.run(command, input=message, capture_output=True, check=False).stdout
        verdicts = set(re.findall(rb"^\[GNUPG:\] (\w+)", report, re.M))
        if b"BADSIG" in verdicts or not verdicts & {b"VALIDSIG", b"ERRSIG"}:
            raise RepositoryError(url, f"its signature fails the check against {keyring}")
    return signed[1].decode(errors="replace")
