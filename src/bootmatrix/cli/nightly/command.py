"""`bootmatrix nightly`: what the timer runs."""

import os
from typing import Annotated

import typer

from bootmatrix.cli.experiments import Experiment
from bootmatrix.cli.options import Results
from bootmatrix.cli.playbooks import AnsibleOptions, Inventories, Limit


def nightly(
    experiment: Experiment,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    results: Results = "results",
    deadline: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When the hosts must be home: 07:00, or 2027-01-04T07:00."),
    ] = None,
    way_home: Annotated[
        float, typer.Option(metavar="MINUTES", help="How long before the deadline a sweep is stopped.")
    ] = 30,
) -> None:
    """Sweep, push, write the report, look for steps and post a summary.

    Posts to the Slack or Mattermost webhook in BOOTMATRIX_WEBHOOK_URL, and pushes if INFLUX_URL is set.
    """
    from bootmatrix.cli.nightly.job import NightlyOptions, run_nightly

    run_options = [
        *(f"--inventory={each}" for each in inventory or []),
        *([f"--limit={limit}"] if limit else []),
        *(["--", *ansible_options] if ansible_options else []),
    ]
    raise typer.Exit(
        run_nightly(NightlyOptions(experiment, results, deadline, way_home, run_options), os.environ)
    )
