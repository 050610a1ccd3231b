"""A bisection as a sweep whose plan grows by a reading at a time. Each of its boots is an ordinary one."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import geometric_mean

from bootmatrix.analysis.bisection.search import Trial
from bootmatrix.analysis.bisection.steps import next_step
from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.explanation.explain import Explanation, explain
from bootmatrix.analysis.explanation.profiles import profiled_boots
from bootmatrix.analysis.selection import Selection
from bootmatrix.axes.config import Config
from bootmatrix.axes.kernel.building import BuildError
from bootmatrix.experiment.plan import PlannedBoot
from bootmatrix.host.claims import under_claim
from bootmatrix.host.host import Host
from bootmatrix.outputs.bisection_text import reading_line
from bootmatrix.results.bisection import Answer, Bisection, BisectionFolder, Question, Reading
from bootmatrix.results.records import BootRecord, described_metrics
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep import disk_space
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.bisection.opening import config_name, require_metric


def begin_search(assignment: Assignment) -> list[int]:
    """Returns the numbers that the search's boots may have, and one more for the step that ends it."""
    # A new sweep's plan has a boot of each config, which only served to have them all staged.
    if not assignment.folder.has_boots:
        assignment.plan.boots, assignment.pending = [], []
    first = assignment.pending[0] if assignment.pending else len(assignment.plan.boots) + 1
    return list(range(first, max(first, BisectionFolder(assignment.results).read().max_boots) + 3))


def plan_next_boots(assignment: Assignment, host: Host) -> None:
    """Reads the boots that are done, and plans those of the next reading. It plans none at the end."""
    folder, claimed = BisectionFolder(assignment.results), under_claim(host, assignment.claim)
    bisection, readings = folder.read(), folder.readings()
    done = sum(reading.boots for reading in readings)
    unread = [boot for boot in assignment.folder.read_journal(host.name).boots if boot.number > done]
    # The same readings lead to the same step, so a kill between a boot and its reading loses nothing.
    while not isinstance(step := next_step(bisection, readings), Answer):
        trial = step.trial
        configs = _configs_at(assignment, bisection, trial.commit, turn=len(readings))
        if unread and not assignment.pending:
            reading, unread = _read(assignment, bisection.question, trial, unread), []
        elif obstacle := _stage(assignment, claimed, bisection, configs, step.then):
            reading = _reading(trial, cause=obstacle, is_final=True, boots=0)
        else:
            assignment.skips_perf = trial.purpose != "confirm"
            if not assignment.pending:
                _add_boots(assignment, configs, _round(assignment, trial, readings))
            return
        disk_space.store(assignment.folder, partial(folder.append, reading))
        readings.append(reading)
        host.say(reading_line(bisection, reading))
    folder.write_answer(step)


def explain_culprit(folder: BisectionFolder, answer: Answer) -> list[Explanation]:
    """Sets the boots that confirmed the culprit against its parent's, if they ran under perf."""
    bisection = folder.read()
    if bisection.question.command or answer.verdict not in ("found", "range") or not answer.compared:
        return []
    dataset, pair = load_sources([folder.path]), list(answer.compared)
    if bisection.question.git:
        places = {commit.name: place for place, commit in enumerate(bisection.commits)}
        base = bisection.question.cost_of or dataset.baseline
        pair = [config_name(bisection, base, places[name]) for name in pair]
    selection = Selection(configs=pair)
    return list(explain(profiled_boots(dataset), compare(dataset, pair[0], selection=selection), selection))


def _configs_at(
    assignment: Assignment, bisection: Bisection, commit: int, turn: int = 0
) -> dict[str, Config]:
    """Returns what one reading boots. The two configs of a cost take turns at going first."""
    name, git = bisection.commits[commit].name, bisection.question.git
    if not git:
        return {name: assignment.configs[name]}
    firsts = [base for base in assignment.configs if base.endswith(f"@{bisection.label(0)}")]
    configs = {}
    for first in firsts[:: -1 if turn % 2 else 1]:
        assignment.staged_as[config_name(bisection, first, commit)] = first
        configs[config_name(bisection, first, commit)] = assignment.configs[first].built_from(git, name)
    return configs


def _stage(
    assignment: Assignment, host: Host, bisection: Bisection, configs: dict[str, Config], then: Sequence[int]
) -> str:
    """Returns why the configs cannot be booted, or nothing."""
    visit = assignment.visit
    assert visit
    left_out = {skip.name: skip.reason for skip in assignment.plan.skipped if skip.kind == "config"}
    for name in configs:
        if obstacle := (left_out | visit.obstacles).get(assignment.staged_as.get(name, name)):
            return obstacle
    assignment.configs |= configs
    if not bisection.question.git:
        return ""
    soon = [config for commit in then for config in _configs_at(assignment, bisection, commit).values()]
    running = [assignment.configs[name] for name in filter(None, [assignment.last_booted])]
    try:
        Config.stage_next(host, visit, list(configs.values()), soon, running)
    except BuildError as error:
        if assignment.pending:
            raise
        return str(error)
    return ""


def _round(assignment: Assignment, trial: Trial, readings: Sequence[Reading]) -> int:
    """The two commits of a pair share a round."""
    boots, booted = assignment.plan.boots, [reading for reading in readings if reading.boots]
    if not booted:
        return 1
    last = booted[-1]
    is_alone = sum(boot.round == boots[-1].round for boot in boots) == last.boots
    return boots[-1].round + (
        not (trial.pair and is_alone and last.pair == trial.pair and last.commit != trial.commit)
    )


def _add_boots(assignment: Assignment, configs: dict[str, Config], round_number: int) -> None:
    plan, folder = assignment.plan, assignment.folder
    for name in configs:
        plan.boots.append(PlannedBoot(config=name, round=round_number))
        assignment.pending.append(len(plan.boots))
    manifest = folder.read_first_manifest()
    manifest.plan.hosts[assignment.record.host] = plan
    manifest.experiment["configs"] |= {
        name: config.model_dump(mode="json") for name, config in configs.items()
    }
    manifest.configs = list(dict.fromkeys([*manifest.configs, *configs]))
    assignment.require_owner()
    disk_space.store(folder, lambda: folder.write_manifest(manifest))


def _read(assignment: Assignment, question: Question, trial: Trial, boots: list[BootRecord]) -> Reading:
    [workload] = assignment.roles
    metrics = described_metrics(assignment.folder.read_first_manifest(), boots)[workload]
    values = {}
    for boot in boots:
        record = boot.workloads.get(workload)
        if boot.outcome != "ok" or record is None or record.outcome != "ok":
            cause = f"{workload}: {record.cause}" if record else f"boot {boot.outcome}: {boot.cause}"
            return _reading(trial, cause=cause, boots=len(boots))
        require_metric(question, list(metrics))
        name = question.metric or next(name for name, metric in metrics.items() if metric.primary)
        samples = (record.samples | record.costs).get(name, [])
        if not samples or not all(0 < sample < math.inf for sample in samples):
            return _reading(trial, cause=f"{workload} gave no positive {name}", boots=len(boots))
        values[assignment.staged_as.get(boot.config, boot.config)] = geometric_mean(samples)
    metric = metrics[name]
    if not question.cost_of:
        return _reading(trial, value=values.popitem()[1], better=metric.better, unit=metric.unit)
    baseline = values.pop(assignment.baseline)
    ratio = values.popitem()[1] / baseline
    return _reading(trial, value=ratio if metric.better == "higher" else 1 / ratio, boots=len(boots))


def _reading(trial: Trial, **fields: object) -> Reading:
    return Reading.model_validate(
        {"commit": trial.commit, "purpose": trial.purpose, "pair": trial.pair} | fields
    )
