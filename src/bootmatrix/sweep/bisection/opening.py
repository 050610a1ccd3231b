"""Turns what was asked into the list of commits to search, and opens the search's folder."""

from datetime import UTC, datetime
from pathlib import Path

from bootmatrix.experiment.model import RESERVED_WORKLOAD, Experiment
from bootmatrix.results.bisection import Bisection, BisectionFolder, Commit, Question, find_bisections
from bootmatrix.results.folder import SweepFolder, free_paths
from bootmatrix.results.running import all_running
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.git import Repository
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest

DEFAULT_CONFIDENCE, DEFAULT_MOST_BOOTS = 0.95, 100
_MOST_COMMITS = 40_000


def open_bisection(
    question: Question,
    experiment: Experiment | None,
    results: Path,
    *,
    resume: bool,
    confidence: float | None,
    max_boots: int | None,
) -> BisectionFolder:
    """A resume keeps the commits that it began with, wherever their branches are now."""
    place = results / (f"{experiment.name}-bisect" if experiment else "bisect")
    if experiment:
        _require_names(question, experiment)
    if resume:
        folder = _to_resume(place, question)
        bisection = folder.read()
    else:
        commits = _commits(question) if question.git or not experiment else _configs(experiment)
        bisection = Bisection(
            started=datetime.now(UTC),
            question=question,
            confidence=DEFAULT_CONFIDENCE,
            max_boots=DEFAULT_MOST_BOOTS,
            commits=commits,
        )
        folder = BisectionFolder(next(free_paths(place, bisection.started)))
    bisection.confidence = confidence or bisection.confidence
    bisection.max_boots = max_boots or bisection.max_boots
    try:
        folder.write(bisection)
    except OSError as error:
        raise InputError(
            f"cannot write results in {place}: {error.strerror}. Choose another folder."
        ) from error
    return folder


def experiment_for(folder: Path, experiment: Experiment) -> Experiment:
    """Returns the experiment with only what the search needs. Its configs are those of the good end."""
    bisection = BisectionFolder(folder).read()
    question, configs = bisection.question, experiment.configs
    workload = workload_of(question, experiment)
    if question.git:
        configs = {
            config_name(bisection, base, 0): configs[base].built_from(question.git, bisection.commits[0].name)
            for base in filter(None, [question.config or experiment.baseline, question.cost_of])
        }
    return experiment.model_copy(
        update={
            "name": folder.parent.name,
            "configs": configs,
            "baseline": next(iter(configs)),
            "rounds": 1,
            "limits": None,
            "attribute": False,
            "control": False,
            "explain": experiment.explain or question.explain,
            "indices": {},
            "workloads": [use for use in experiment.workloads if use.name == workload],
        }
    )


def config_name(bisection: Bisection, base: str, commit: int) -> str:
    return f"{base.rpartition('@')[0] or base}@{bisection.label(commit)}"


def require_metric(question: Question, metrics: list[str]) -> None:
    _require_known("metric", [question.metric] if question.metric else [], [*metrics, "cpu_time", "energy"])


def workload_of(question: Question, experiment: Experiment) -> str:
    names = [use.name for use in experiment.workloads]
    _require_known("workload", [question.workload] if question.workload else [], names)
    own = [name for name in names if name != RESERVED_WORKLOAD] or names
    if not question.workload and len(own) > 1:
        raise InputError(f"a search follows one workload. Name it with --workload: {', '.join(own)}.")
    return question.workload or own[0]


def _require_known(kind: str, names: list[str], choices: list[str]) -> None:
    for name in set(names) - set(choices):
        raise InputError(f"there is no {kind} {quoted(name)} to search by. {suggest(name, choices)}")


def _require_names(question: Question, experiment: Experiment) -> None:
    workload_of(question, experiment)
    _require_known(
        "config", list(filter(None, [question.config, question.cost_of])), list(experiment.configs)
    )
    if question.cost_of == (question.config or experiment.baseline):
        raise InputError(f"--cost-of {question.cost_of} would set that config against itself. Name another.")


def _to_resume(place: Path, question: Question) -> BisectionFolder:
    """Returns the newest search that agrees with all that was given."""
    given = question.model_dump(exclude_defaults=True).items()
    found = (each for each in find_bisections(place) if given <= each.read().question.model_dump().items())
    if (folder := next(found, None)) is None:
        raise InputError(f"there is no such search to resume in {place}. `bootmatrix status` lists them.")
    for note in all_running(SweepFolder(folder.path)).values():
        if note.owner.is_alive():
            raise BootmatrixError(f"{folder.path} is still being run, by process {note.owner.process.pid}.")
    return folder


def _configs(experiment: Experiment) -> list[Commit]:
    if len(experiment.configs) < 2 or experiment.attribute:
        raise InputError(
            f"{experiment.name} has no list of configs to search. Give it two or more, and no `attribute`, "
            "or search kernels with --git, --good and --bad."
        )
    return [
        Commit(
            name=name,
            subject="; ".join([*config.arguments, *config.in_words()]),
            parents=[place - 1] * (place > 0),
        )
        for place, (name, config) in enumerate(experiment.configs.items())
    ]


def _commits(question: Question) -> list[Commit]:
    repository = Repository.at(question.git)
    good, bad = repository.commit_of(question.good), repository.commit_of(question.bad)
    named = f"--good {quoted(question.good)} and --bad {quoted(question.bad)}"
    ahead, behind = map(int, repository.git("rev-list", "--count", "--left-right", f"{bad}...{good}").split())
    if not ahead:
        remedy = "The good end is the older one, also in a search for a gain." * bool(behind)
        raise InputError(f"{named} have no commit between them. {remedy or 'Name two commits.'}")
    if behind:
        raise InputError(
            f"{named} are on different branches. Take `git merge-base` of the two as the good end."
        )
    only_first = ["--first-parent"] * question.first_parent
    listing = ("rev-list", "--topo-order", "--reverse", "--no-commit-header", "--format=%H %P%x00%s")
    lines = [
        line.partition("\0") for line in repository.git(*listing, *only_first, bad, f"^{good}").split("\n")
    ]
    if len(lines) > _MOST_COMMITS:
        raise InputError(
            f"{named} are over {_MOST_COMMITS:,} commits apart. Narrow them, or give --first-parent."
        )
    subjects = {hashes.split()[0]: subject for hashes, _, subject in lines}
    parents = {hashes.split()[0]: hashes.split()[1 : 2 if only_first else None] for hashes, _, _ in lines}
    # A history that was merged in whole has a commit with no parent, which is then set against the good end.
    parents = {name: own or [good] for name, own in parents.items()}
    outside = dict.fromkeys(
        [good, *(name for own in parents.values() for name in own if name not in parents)]
    )
    subjects[good] = repository.git("log", "-1", "--format=%s", good)
    places = {name: place for place, name in enumerate([*outside, *parents])}
    return [
        Commit(
            name=name,
            subject=subjects.get(name, ""),
            parents=[places[each] for each in parents.get(name, [])],
        )
        for name in places
    ]
