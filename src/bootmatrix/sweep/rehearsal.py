"""A host's first contact: one harmless test boot, and then each rung of recovery in a boot of its own."""

import uuid
from dataclasses import dataclass, field

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Trial, Visit
from bootmatrix.host.claims import Claim, take_claim, under_claim
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import GIVEN_UP, HostLostError, wait_until_free
from bootmatrix.outputs.rehearsal_text import ONE_SHOT, TITLES, Rehearsal, Step
from bootmatrix.sweep.rungs import Drill, Verdict
from bootmatrix.sweep.trial import boot_and_prove, come_home, depart, new_trial, stage, visit_of
from bootmatrix.targets.interface import Survey, release
from bootmatrix.targets.survey import survey
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError

# The host keeps running under all but the last, and so the panic comes when its rescuers have been proved.
_ORDER = ("dead_man", "deadline_task", "power", "watchdog", "self_reset")
_RESCUERS = ("power", "watchdog")
_NAME = "rehearsal"


def plan_rehearsal(host: Host) -> list[str]:
    """Returns the rungs in the order in which they would be tried. It changes nothing."""
    found = survey(host)
    visit_of(found)
    if found.holder and not found.holder.has_lapsed:
        raise found.holder.refusal(host.name)
    return _rungs(host, found)


def rehearse(host: Host, owner: Owner, subject: str, agreed: list[str]) -> Rehearsal:
    """`agreed` is the plan that the user consented to. The claim's `subject` lets an heir find it."""
    found = survey(host)
    visit = visit_of(found)
    if _rungs(host, found) != agreed:
        raise BootmatrixError("its means of recovery have changed since you were asked. Run this again")
    claim = Claim(kind="sweep", subject=subject, host=host.name, owner=owner)
    take_claim(host, claim, lambda _: False)
    claimed, run = under_claim(host, claim), _Run(host, claim, visit, agreed)
    problems, is_home = [], False
    try:
        try:
            run.visit = depart(claimed, visit, was_in_test_boot=found.in_test_boot)
            run.try_all()
        except HostLostError:
            raise
        except Exception as error:
            # Whatever the cause, the host must still go home.
            problems.append(str(error) or type(error).__name__)
        come_home(claimed, run.visit.target)
        release(claimed)
        is_home = True
    except BootmatrixError as error:
        problems.append(f"{str(error).rstrip('.')}. Then run: bootmatrix restore --limit {host.name}")
    left_out = ("skipped", "the rehearsal ended before it")
    steps = [Step(name, *run.verdicts.get(name, left_out)) for name in (ONE_SHOT, *agreed)]
    return Rehearsal(steps, is_home, run.visit.home.secrets().blank("; ".join(dict.fromkeys(problems))))


def _rungs(host: Host, found: Survey) -> list[str]:
    claimed = [*found.recovery, *["power"] * bool(host.settings.power)]
    return sorted(claimed, key=_ORDER.index)


@dataclass
class _Run:
    host: Host
    claim: Claim
    visit: Visit
    rungs: list[str]
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    firmware_seconds: float = 0

    def try_all(self) -> None:
        stage(under_claim(self.host, self.claim), self.visit, {_NAME: Config()}, _NAME)
        for number, name in enumerate((ONE_SHOT, *self.rungs), 1):
            self.host.say(f"step {number} of {len(self.rungs) + 1}: {TITLES[name]}")
            self.verdicts[name] = ("unproven", "the rehearsal ended in this step")
            try:
                outcome, detail = self._try(name)
            except HostLostError:
                self.verdicts[name] = ("failed", "the host did not come back")
                raise
            self.verdicts[name] = (outcome, self.visit.home.secrets().blank(detail))
            self.host.say(f"{TITLES[name]}: {outcome}")
            if name == ONE_SHOT and outcome != "worked":
                return

    def _try(self, name: str) -> Verdict:
        rescuers = [each for each in _RESCUERS if each in self.rungs]
        proved = [each for each in rescuers if self.verdicts.get(each, ("",))[0] == "worked"]
        if name == "self_reset" and rescuers and not proved:
            return "skipped", "nothing was shown to reset the host, so a failure would strand it"
        # An armed watchdog could take another rung's credit, so it is off where something else can rescue.
        with_watchdog = name != "power" and (name != "self_reset" or proved == ["watchdog"])
        trial = self._boot(None if name == ONE_SHOT else with_watchdog)
        if trial.outcome != "ok" or trial.arrival.state is None:
            cause = f"its test boot ended as {trial.outcome}: {trial.cause}"
            return ("failed", trial.cause) if name == ONE_SHOT else ("unproven", cause)
        if name == ONE_SHOT:
            proof = "the host came up once in its own default state, and that was proved"
            return "worked", "; ".join([proof, *trial.arrival.notes])
        drills, boot_id = self.visit.target.drills, trial.arrival.state.boot_id
        drill = Drill(self.host, self.claim, drills, boot_id, trial.boot.token, self.firmware_seconds)
        wait_until_free(drill.claimed)
        if name == "self_reset":
            return drill.try_panic(needs_watchdog=with_watchdog)
        verdict = {"power": drill.try_power, "watchdog": drill.try_watchdog}.get(name, drill.try_timer)()
        self.firmware_seconds = drill.firmware_seconds
        return verdict

    def _boot(self, with_watchdog: bool | None) -> Trial:
        """With None, the boot is exactly as a sweep's."""
        config, token = Config(), f"{_NAME}.{uuid.uuid4().hex[:8]}"
        trial = new_trial(under_claim(self.host, self.claim), self.visit, _NAME, config, token)
        if with_watchdog is not None:
            drills = self.visit.target.drills
            added, dropped = drills.arguments(self.visit.home.cmdline, with_watchdog=with_watchdog)
            trial.boot.arguments += added
            trial.boot.dropped_arguments += dropped
        boot_and_prove(trial, config)
        if trial.arrival.unsafe:
            raise (HostLostError if trial.arrival.recovery == GIVEN_UP else BootmatrixError)(trial.cause)
        return trial
