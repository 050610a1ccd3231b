"""What a sweep remembers of Ansible's command line."""

from collections.abc import Iterator
from pathlib import Path

from ansible import context
from ansible.parsing.splitter import parse_kv
from ruamel.yaml import YAML

from bootmatrix.results.invocation import Invocation
from bootmatrix.sweep.proposal import Proposal

from .actions import WholeRunAction
from .values import plain

_OPTIONS = {
    "remote_user": "--user",
    "private_key_file": "--private-key",
    "become_method": "--become-method",
    "ask_pass": "--ask-pass",
    "become_ask_pass": "--ask-become-pass",
    "ask_vault_pass": "--ask-vault-pass",
    "connection_password_file": "--connection-password-file",
    "become_password_file": "--become-password-file",
    "vault_password_files": "--vault-password-file",
    "vault_ids": "--vault-id",
}
"""None of these holds a secret itself."""
_USUAL = "--become-method=sudo"


def invocation_of(action: WholeRunAction, proposal: Proposal) -> Invocation:
    extra = context.CLIARGS.get("extra_vars") or ()
    files = [f"--extra-vars={text}" for text in extra if text.startswith("@")]
    names = [name for text in extra if not text.startswith("@") for name in _names_in(text)]
    invocation = Invocation(
        directory=Path.cwd(),
        experiment=proposal.file.absolute(),
        inventories=plain(action.variables["ansible_inventory_sources"]),
        was_limited=bool(action.inventory.limit),
        options=[*(option for option in _options() if option != _USUAL), *files],
    )
    return invocation.with_variables(names, action.variable, proposal.experiment.variables)


def _names_in(text: str) -> list[str]:
    return list(YAML(typ="base", pure=True).load(text) if text.startswith("{") else parse_kv(text))


def _options() -> Iterator[str]:
    for key, option in _OPTIONS.items():
        given = context.CLIARGS.get(key)
        if given is True:
            yield option
        elif given:
            yield from (f"{option}={each}" for each in ([given] if isinstance(given, str) else given))
