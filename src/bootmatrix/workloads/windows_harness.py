"""The script that does all of a workload's runs on Windows. Its reply has the same form as on Linux."""

from bootmatrix.host.remote.scripts import powershell_literal
from bootmatrix.workloads.windows_scripts import PROGRAMS_FOLDER, windows_file, windows_script

_START_SECONDS = 60
_CLEANUP_SECONDS = 60
EXTRA_SECONDS = 2 * _START_SECONDS + _CLEANUP_SECONDS + 40
"""What one run may take beyond its time limit: starting up, cleaning up, and waiting for processes to end."""


def runs_script(role_script: str, environment: dict[str, str], **variables: str | int) -> str:
    settings = f"$bootmatrix_programs = {powershell_literal(PROGRAMS_FOLDER)}\n" + "".join(
        f"$env:{name} = {powershell_literal(value)}\n" for name, value in environment.items()
    )
    return windows_script(
        "runs.ps1",
        role_script=role_script,
        one_run=windows_file("one_run.ps1"),
        functions=settings + windows_file("functions.ps1"),
        process_tree=windows_file("ProcessTree.cs"),
        start_seconds=_START_SECONDS,
        cleanup_seconds=_CLEANUP_SECONDS,
        **variables,
    )
