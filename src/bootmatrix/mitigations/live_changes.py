"""What has changed in a machine since its boot was proved."""

from bootmatrix.mitigations.differences import same_status
from bootmatrix.mitigations.linux.proof import verify
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.differences import conditions
from bootmatrix.mitigations.windows.settings import POWER_PLAN_LABEL, REGISTRY_LABEL, on_or_off

# Loading a module that was built without retpolines rewords spectre_v2, while the kernel works as before.
_MODULE_WORDING = {
    " - vulnerable module loaded": "",
    "Vulnerable: Retpoline with unsafe module(s)": "Mitigation: Full retpoline",
}


def linux_changes(
    proved: ObservedState,
    now: ObservedState,
    arguments: list[str],
    expect: dict[str, str],
    home: ObservedState | None,
) -> list[str]:
    """Returns changes such as `SMT went from on to off`. The last three arguments are the proof's."""
    if changes := changes_between(_settings(proved), _settings(now)):
        # Many statuses follow SMT and microcode, and would bury the cause.
        return changes
    if flags := set(proved.flags) ^ set(now.flags):
        return [f"the CPU flags changed in {' '.join(sorted(flags))}"]
    before, after = _with_statuses(proved, proved), _with_statuses(proved, now)
    names = sorted(proved.vulnerabilities | now.vulnerabilities)
    changed = [name for name in names if not same_status(name, before, after)]
    if not changed and before != after:
        # KVM has come into use or gone out of it. What it now reports must fit the config too.
        old, new = (set(verify(arguments, expect, state, home).problems) for state in (before, after))
        changed = names if new - old else []
    return changes_between(
        *({name: state.vulnerabilities.get(name, "") for name in changed} for state in (proved, now))
    )


def windows_changes(proved: WindowsState, now: WindowsState) -> list[str]:
    """What the boot could not read is not compared, since nothing was proved of it."""
    before, after = (
        {name: conditions(state)[name] for name in ("Defender", POWER_PLAN_LABEL)}
        | {REGISTRY_LABEL + path: text for path, text in state.registry.items()}
        for state in (proved, now)
    )
    return changes_between({name: text for name, text in before.items() if text}, after)


def _settings(state: ObservedState) -> dict[str, str]:
    return {
        "SMT": on_or_off(state.smt_active),
        "smt/control": state.smt_control,
        "the online CPUs": state.online_cpus,
        "the microcode": ", ".join(state.microcode),
        "the governor": state.governor,
        "turbo": on_or_off(state.turbo),
    }


def _with_statuses(state: ObservedState, source: ObservedState) -> ObservedState:
    statuses = source.vulnerabilities
    for wording, usual in _MODULE_WORDING.items():
        statuses = {name: text.replace(wording, usual) for name, text in statuses.items()}
    return state.model_copy(update={"vulnerabilities": statuses})


def changes_between(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [
        f"{name} went from {_shown(text)} to {_shown(after.get(name, ''))}"
        for name, text in before.items()
        if text != after.get(name, "")
    ]


def _shown(value: str) -> str:
    return f"'{value}'" if " " in value else value or "unknown"
