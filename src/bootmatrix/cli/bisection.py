"""The command `bisect`."""

import shutil
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.options import (
    Directory,
    Format,
    OutputFormat,
    Results,
    Settings,
    as_ansible_variables,
    complete_experiment,
    read_values,
)
from bootmatrix.cli.playbooks import (
    AnsibleOptions,
    Inventories,
    Limit,
    PlaybookOptions,
    Verbose,
    playbook_outcome,
)
from bootmatrix.cli.streams import print_document, print_text, say
from bootmatrix.util.errors import InputError

if TYPE_CHECKING:
    from bootmatrix.results.bisection import BisectionFolder, Question


class Better(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"


def bisect(
    experiment: Annotated[
        str,
        typer.Argument(help="The experiment whose workload is measured.", autocompletion=complete_experiment),
    ] = "",
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    git: Annotated[
        str, typer.Option(metavar="REPO", help="A path or a URL. Without it, the configs are searched.")
    ] = "",
    good: Annotated[str, typer.Option(metavar="REF", help="The older end.")] = "",
    bad: Annotated[
        str, typer.Option(metavar="REF", help="The newer end, which may be slower or faster.")
    ] = "",
    first_parent: Annotated[bool, typer.Option("--first-parent", help="Blame whole merges.")] = False,
    workload: Annotated[str, typer.Option(metavar="NAME", help="Needed if the experiment has several.")] = "",
    metric: Annotated[str, typer.Option(metavar="NAME", help="Default: the workload's primary one.")] = "",
    config: Annotated[
        str, typer.Option(metavar="NAME", help="Boot the kernels under this. Default: the baseline.")
    ] = "",
    cost_of: Annotated[
        str, typer.Option(metavar="NAME", help="Follow this config's ratio to the baseline.")
    ] = "",
    command: Annotated[
        str, typer.Option(metavar="TEXT", help="Boot nothing, and take the last number that this prints.")
    ] = "",
    better: Annotated[Better | None, typer.Option(case_sensitive=False, help="For --command.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say where the culprit's time goes, by perf.")
    ] = False,
    results: Results = "results",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the newest search of this kind.")
    ] = False,
    confidence: Annotated[
        str, typer.Option(metavar="PERCENT", help="How sure the answer must be. Default: 95.")
    ] = "",
    max_boots: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1000, help="Give up after this many. Default: 100.")
    ] = None,
    output_format: OutputFormat = Format.TEXT,
    verbose: Verbose = 0,
    settings: Settings = None,
    directory: Directory = ".",
) -> None:
    """Find the commit or the config at which a value changed, in few boots."""
    from bootmatrix.experiment.file.loader import find_experiment, load_experiment
    from bootmatrix.results import MANIFEST
    from bootmatrix.results.bisection import Question
    from bootmatrix.sweep.bisection.by_command import search_by_command
    from bootmatrix.sweep.bisection.opening import open_bisection
    from bootmatrix.util.git import is_url, require_no_login
    from bootmatrix.workloads.catalog import default_catalog

    require_no_login(git)
    file = find_experiment(experiment, Path.cwd()).resolve() if experiment else None
    question = Question(
        experiment=str(file or ""),
        git=git and (git if is_url(git) else str(_full(git))),
        good=good,
        bad=bad,
        config=config,
        cost_of=cost_of,
        workload=workload,
        metric=metric,
        command=command,
        better=better or "",
        first_parent=first_parent,
        explain=explain,
    )
    _require_one_form(question, resume, has_hosts=bool(inventory or limit or ansible_options or settings))
    options = PlaybookOptions(inventory, limit, verbose, ansible_options)
    options.arguments()
    loaded = load_experiment(file, default_catalog(file), read_values(settings, experiment)) if file else None
    folder = open_bisection(
        question, loaded, _full(results), resume=resume, confidence=_share(confidence), max_boots=max_boots
    )
    status = 0
    if file:
        variables = {"experiment": str(file), "results": results, "__bisection": str(folder.path)}
        _, status = playbook_outcome(
            "matrix", options, variables | as_ansible_variables(settings, experiment)
        )
        if not (folder.path / MANIFEST).exists():
            shutil.rmtree(folder.path)
            raise typer.Exit(status)
    else:
        search_by_command(folder, say)
    if status in (0, 1):
        status = max(status, _print_answer(folder, output_format))
    raise typer.Exit(status)


def _full(path: str) -> Path:
    return Path(path).expanduser().resolve()


def _share(text: str) -> float | None:
    try:
        if not text or 50 <= (percent := float(text.strip().removesuffix("%"))) <= 99.99:
            return percent / 100 if text else None
    except ValueError:
        pass
    raise InputError(f"--confidence takes a percentage from 50 to 99.99, such as 99, not {text!r}.")


def _require_one_form(question: "Question", resume: bool, has_hosts: bool) -> None:
    of_git = [question.git, question.good, question.bad]
    of_boots = [question.experiment, question.workload, question.metric, question.config, question.cost_of]
    if (question.command or question.better) and (any(of_boots) or question.explain or has_hosts):
        raise InputError(
            "--command and --better boot nothing, so they take no experiment and none of its options."
        )
    if resume:
        return
    if not question.experiment and not (question.command and question.better):
        raise InputError("name an experiment, or give --command TEXT and --better higher or lower.")
    if (any(of_git) or question.command or question.first_parent) and not all(of_git):
        raise InputError("a search of commits needs all of --git, --good and --bad.")
    if (question.config or question.cost_of) and not question.git:
        raise InputError(
            "--config and --cost-of are for a search of kernels. Give --git, --good and --bad too."
        )


def _print_answer(folder: "BisectionFolder", output_format: Format) -> int:
    from bootmatrix.outputs import bisection_text, explain_text
    from bootmatrix.outputs.screen import width_and_colour
    from bootmatrix.results.bisection import Answer
    from bootmatrix.sweep.bisection.on_host import explain_culprit

    bisection, readings = folder.read(), folder.readings()
    boots = sum(reading.boots for reading in readings)
    answer = folder.answer() or Answer(verdict="undecided", cause="stopped", boots=boots)
    say(f"Record: {folder.path}")
    why = explain_culprit(folder, answer)
    if output_format is Format.JSON:
        print_document(bisection_text.as_json(bisection, readings, answer, folder.path, why))
    else:
        print_text(bisection_text.as_text(bisection, readings, answer, *width_and_colour()))
        if why:
            print_text(f"\n{explain_text.as_text(why, *width_and_colour())}")
    return int(answer.verdict == "undecided")
