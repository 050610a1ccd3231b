"""Setting and proving the governor and turbo that an experiment fixes for each boot."""

from bootmatrix.experiment.plan import Clocks
from bootmatrix.host.remote.scripts import script
from bootmatrix.mitigations.observed import ObservedState


def clocks_script(clocks: Clocks, token: str) -> str:
    if clocks == Clocks():
        return ""
    turbo = "" if clocks.turbo is None else int(clocks.turbo)
    return script("clocks", governor=clocks.governor, turbo=turbo, token=token)


def clock_problems(clocks: Clocks, state: ObservedState) -> list[str]:
    problems = []
    if clocks.governor and not state.governor:
        problems.append("The host has no cpufreq driver, so its governor cannot be set. Remove `governor`.")
    elif clocks.governor and state.governor != clocks.governor:
        problems.append(
            f"The governor is {state.governor}, and {clocks.governor} was asked for. Choose one in "
            "the host's scaling_available_governors, and stop any service that sets another."
        )
    if clocks.turbo is not None and state.turbo is None:
        problems.append("The host's kernel has no switch for turbo. Remove `turbo`, and set it in the BIOS.")
    elif clocks.turbo is not None and state.turbo != clocks.turbo:
        is_, wanted = ("on", "off") if state.turbo else ("off", "on")
        problems.append(
            f"Turbo is {is_}, and {wanted} was asked for. Check the BIOS, and stop any service that sets it."
        )
    return problems
