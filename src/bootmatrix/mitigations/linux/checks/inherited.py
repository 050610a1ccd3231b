"""Mitigation arguments that the config did not give: built into the kernel, or added by the boot loader."""

from collections.abc import Iterator

from bootmatrix.mitigations.linux.checks.evidence import Evidence
from bootmatrix.mitigations.linux.checks.remarks import Note, Problem, Remark
from bootmatrix.mitigations.linux.parameters import contradict


def check_inherited(evidence: Evidence, state_fits: bool) -> Iterator[Remark]:
    """Where the state does not fit, these arguments are the likely cause and are named with it."""
    for argument in evidence.inherited:
        built_in = argument in evidence.built_in
        origin = (
            f"{argument} is built into the kernel" if built_in else f"The command line also holds {argument}"
        )
        rival = next((asked for asked in evidence.asked if contradict(argument, asked)), None)
        if rival and state_fits:
            yield Note(f"{origin}, which conflicts with {rival}. The config's argument won.")
        elif rival:
            yield Problem(f"{origin}, which conflicts with {rival}.")
        elif built_in and state_fits:
            yield Note(f"{origin}, so it applies to every config.")
        else:
            yield Problem(
                f"{origin}, which the config does not ask for. If it is meant, add it to the config."
            )
