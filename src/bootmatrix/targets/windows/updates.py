"""Installing and removing Windows updates. Either takes a restart to finish."""

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import powershell, run_script
from bootmatrix.host.shell import WINDOWS_FOLDER, ModuleError
from bootmatrix.mitigations.windows.settings import Update
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError

UPDATE_SECONDS = 2 * 3600
"""For one update, and for the restart that finishes it."""


def why_no_switch(update: Update, installed: list[str]) -> str:
    if update.file or update.present == (update.kb in installed):
        return ""
    purpose = "to install it" if update.present else "to put it back afterwards"
    return (
        f"{update.kb} is {'not ' * update.present}installed, and its .msu is needed {purpose}. Name the file"
    )


def upload(host: Host, update: Update) -> None:
    """It stays on the host until the end, for `restore` and the deadline task."""
    if update.file is None:
        return
    if sha256_of(update.file.path) != update.file.sha256:
        raise BootmatrixError(f"{update.file.path} has changed since the sweep began. Put it back as it was")
    run_script(host.shell, powershell("updates_folder"), SCRIPT_SECONDS, "make a folder for updates")
    host.shell.put(update.file.path, _file_of(update.kb))


def switch(host: Host, kb: str, *, present: bool) -> None:
    host.say(f"{'installing' if present else 'removing'} {kb}")
    # This script does nothing but put off the claim's end and the deadline task.
    host.shell.run("", UPDATE_SECONDS)
    order = {"source": _file_of(kb)} if present else {"hotfix_kb": kb, "state": "absent"}
    try:
        host.module("ansible.windows.win_hotfix", order, UPDATE_SECONDS)
    except ModuleError as error:
        if not present:
            raise
        reply = host.shell.run(powershell("update_add", file=_file_of(kb)), UPDATE_SECONDS)
        if reply.status:
            raise ModuleError(f"{error}. DISM failed too: {' '.join(reply.output.split()[-30:])}") from error


def _file_of(kb: str) -> str:
    return rf"{WINDOWS_FOLDER}\updates\{kb}.msu"
