"""Completing a host's plan once it is claimed and home, and putting that on record."""

from filelock import FileLock

from bootmatrix.experiment.attribution import with_generated
from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.planner import plan_after_survey
from bootmatrix.host.host import Host
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.sweep import space
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.plan_text import tailoring_lines


def tailor_assignment(assignment: Assignment, host: Host, home: ObservedState) -> None:
    """Once in a sweep: a resume finds the configs in the manifest, whatever the host has become since."""
    if not assignment.plan.awaits_survey:
        return
    folder = assignment.folder
    # Each host amends the manifest from a process of its own.
    with FileLock(assignment.work / "manifest.lock"):
        manifest = folder.manifest_of(host.name)
        experiment = Experiment.model_validate(manifest.experiment)
        plan = plan_after_survey(
            assignment.plan, experiment, host.name, host.settings, manifest.plan.seed, home
        )
        experiment.configs = with_generated(experiment.configs, plan.resolved)
        manifest.experiment, manifest.configs = experiment.model_dump(mode="json"), list(experiment.configs)
        manifest.plan.hosts[host.name] = plan
        assignment.require_owner()
        space.store(folder, lambda: folder.write_manifest(manifest))
    assignment.plan, assignment.pending = plan, list(range(1, len(plan.boots) + 1))
    assignment.configs |= plan.resolved
    for line in tailoring_lines(plan):
        host.say(line)
