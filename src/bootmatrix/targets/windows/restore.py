"""Giving a Windows host back the settings and updates that it had."""

from pydantic import ValidationError

from bootmatrix.host.host import Host
from bootmatrix.host.remote.scripts import powershell
from bootmatrix.host.shell import WINDOWS_FOLDER
from bootmatrix.targets.linux.one_shot import run_with_retries
from bootmatrix.targets.windows.note import NOTE_FILE, WindowsNote
from bootmatrix.targets.windows.target import Target, look, restart_into
from bootmatrix.util.errors import BootmatrixError

# An update that was under way shows only after the first.
_MOST_RESTARTS = 3


def restore_windows(host: Host) -> bool:
    """Returns only when the originals have been read back after a restart. False if nothing was changed."""
    written = run_with_retries(host, powershell("windows_note_read"), "read the original settings")[
        "windows_note"
    ]
    if not written:
        return False
    note = _read_note(written)
    original = Target.original(note)
    now = look(host, note.registry)
    for _ in range(_MOST_RESTARTS):
        _, now = restart_into(host, original, now, settles=False)
        if not (faults := [*original.registry_faults(now), *original.other_faults(now)]):
            break
    else:
        raise BootmatrixError(f"its settings are not restored. {' '.join(faults)}".rstrip("."))
    if now.build != note.build:
        host.say(f"its build was {note.build}, and stays {now.build}")
    run_with_retries(host, powershell("keys_remove") + powershell("windows_note_close"), "remove the note")
    return True


def _read_note(written: str) -> WindowsNote:
    try:
        return WindowsNote.model_validate_json(written)
    except ValidationError as error:
        raise BootmatrixError(
            rf"{WINDOWS_FOLDER}\{NOTE_FILE}, which tells the host's original settings, is damaged. "
            "Set them back by the sweep's host.json, and delete the file"
        ) from error
