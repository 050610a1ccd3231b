"""What a rehearsal will do to a host, and what came of it, for programs and for people."""

from dataclasses import asdict, dataclass
from typing import Any

from bootmatrix.outputs.survey_text import RUNGS, labelled

ONE_SHOT = "one_shot"
TITLES = {ONE_SHOT: "test boot", "power": "power control"} | RUNGS
_PLANS = {
    ONE_SHOT: "Boot it once into its own default state, as a sweep would.",
    "dead_man": "Fall silent until the timer reboots it.",
    "deadline_task": "Fall silent until the task restarts it.",
    "power": "Sync its disks, and reset it. Be sure that bootmatrix_power names this host and no other.",
    "watchdog": "Sync its disks, and stall it until the watchdog resets it.",
    "self_reset": "Sync its disks, and have its kernel panic.",
}
_LABEL_WIDTH = 19


@dataclass(frozen=True)
class Step:
    name: str
    outcome: str
    detail: str


@dataclass(frozen=True)
class Rehearsal:
    steps: list[Step]
    home: bool | None
    """It says whether the host is home and released, and is None if the rehearsal did not begin."""
    problem: str

    @property
    def ok(self) -> bool:
        return bool(self.home) and not self.problem and all(step.outcome == "worked" for step in self.steps)


def plan_text(host: str, rungs: list[str]) -> str:
    rows = [(TITLES[name], _PLANS[name]) for name in (ONE_SHOT, *rungs)]
    if "self_reset" in rungs and not {"power", "watchdog"} & set(rungs):
        risk = "It has no watchdog and no power control. If it does not reboot after the panic, it stays down"
        rows.append(("RISK", f"{risk} until someone resets it."))
    elif "self_reset" in rungs:
        rows.append(("", "That is left out unless power control or the watchdog has worked."))
    if "power" in rungs:
        rows.append(("RISK", "Power control that turns it off and not on again leaves it off."))
    rows.append(("RISK", "Firmware that hangs or waits for a key after a restart needs someone on site."))
    return _table(f"{host} will be restarted about {2 * len(rungs) + 1} times:", rows)


def rehearsal_data(rehearsal: Rehearsal) -> dict[str, Any]:
    return {"ok": rehearsal.ok} | asdict(rehearsal)


def rehearsal_text(rehearsal: Rehearsal) -> str:
    rows = [(TITLES[step.name], f"{step.outcome}: {step.detail}") for step in rehearsal.steps]
    rows += [("problem", rehearsal.problem)] * bool(rehearsal.problem)
    verdict = "every step worked" if rehearsal.ok else "NOT EVERY STEP WORKED"
    return _table(f"{verdict}, and it is {'home and released' if rehearsal.home else 'NOT HOME'}", rows)


def _table(heading: str, rows: list[tuple[str, str]]) -> str:
    return "\n".join([heading, *(labelled(label, text, _LABEL_WIDTH) for label, text in rows)])
