"""Before a Windows host is changed: finding the configs that it cannot have, and writing down how it is."""

from collections.abc import Mapping

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import run_script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.recipes import build_fault, registry_for
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.targets.windows import dead_man, registry, updates
from bootmatrix.targets.windows.note import OriginalUpdate, WindowsNote
from bootmatrix.targets.windows.target import HELD_OFF, look


def obstacle_to(settings: WindowsSettings, home: ObservedState) -> str:
    installed = home.windows.hotfixes if home.windows else []
    obstacles = [updates.why_no_switch(update, installed) for update in settings.updates]
    # An update changes the build, so then only the boot can tell.
    if settings.build and all(update.present == (update.kb in installed) for update in settings.updates):
        obstacles.append(build_fault(settings.build, home).rstrip("."))
    if settings.power_plan and not (home.windows and home.windows.power_plan):
        obstacles.append("the host does not tell its power plan, so that could not be restored")
    return "; ".join(filter(None, obstacles))


def write_down(host: Host, wanted: Mapping[str, WindowsSettings | None], home: ObservedState) -> WindowsNote:
    """The host gets its deadline task and the updates' files now, and the note with its first change."""
    given = [settings for settings in wanted.values() if settings]
    touched = [*HELD_OFF, *(value for settings in wanted.values() for value in registry_for(settings, home))]
    now = look(host, list(registry.by_place(touched).values()))
    named = [update for settings in given for update in settings.updates]
    for update in {each.kb: each for each in named if each.present != (each.kb in now.hotfixes)}.values():
        updates.upload(host, update)
    installing = dead_man.install_script(host.settings.dead_man_seconds)
    run_script(host.shell, installing, SCRIPT_SECONDS, "install the deadline task")
    return WindowsNote(
        build=now.build,
        registry=list(now.values.values()),
        missing_keys=sorted(set(now.sections["missing_keys"].splitlines())),
        power_plan=now.power_plan if any(settings.power_plan for settings in given) else "",
        updates=[
            OriginalUpdate(kb=kb, present=kb in now.hotfixes) for kb in sorted({each.kb for each in named})
        ],
    )
