"""Telling a misspelt mitigation parameter from the thousands of parameters that are about something else."""

import re

from bootmatrix.mitigations.linux.cmdline import parameter_name
from bootmatrix.mitigations.linux.known import BARE, PARAMETERS, Parameter
from bootmatrix.mitigations.linux.values import accepts, nearest_argument
from bootmatrix.util.spelling import nearest

# Real parameters that are a letter or two away from one of ours.
_LOOKALIKES = frozenset(
    {"nosmp", "nosmap", "nosmep", "nopat", "nopci", "pci", "psi", "sti", "tsc", "md", "mce", "mem"}
)

# What people type when they go by a vulnerability's name, or by another architecture's parameter.
_OTHER_NAMES = {
    "meltdown": "pti",
    "kpti": "pti",
    "kaiser": "pti",
    "spectre": "spectre_v2",
    "retpoline": "spectre_v2",
    "ibrs": "spectre_v2",
    "ibpb": "spectre_v2_user",
    "stibp": "spectre_v2_user",
    "bhi": "spectre_bhi",
    "spectre_bhb": "spectre_bhi",
    "spectre_v1": "nospectre_v1",
    "spectre_v4": "spec_store_bypass_disable",
    "spec_store_bypass": "spec_store_bypass_disable",
    "ssb": "spec_store_bypass_disable",
    "ssbd": "spec_store_bypass_disable",
    "taa": "tsx_async_abort",
    "itlb_multihit": "kvm.nx_huge_pages",
    "nx_huge_pages": "kvm.nx_huge_pages",
    "mmio": "mmio_stale_data",
    "gds": "gather_data_sampling",
    "downfall": "gather_data_sampling",
    "srso": "spec_rstack_overflow",
    "inception": "spec_rstack_overflow",
    "rfds": "reg_file_data_sampling",
    "its": "indirect_target_selection",
    "smt": "nosmt",
    "ht": "nosmt",
    "pcid": "nopcid",
    "invpcid": "noinvpcid",
}
_SHORT_NAME = 4
_JOINED = re.compile(r"([\w.-]+)[,;:](.*)")


def intended_parameter(argument: str) -> tuple[Parameter, str | None] | None:
    """For an argument that no mitigation parameter matches: the one that was meant, and how to write it."""
    argument = argument.lstrip("-\N{EN DASH}\N{EM DASH}").lower()
    name, value = parameter_name(argument), argument.partition("=")[2]
    if name in _LOOKALIKES:
        return None
    if (joined := _JOINED.fullmatch(argument)) and (parameter := PARAMETERS.get(parameter_name(joined[1]))):
        if "" in parameter.values:
            return parameter, f"{parameter.name} {joined[2]}".strip()
        return parameter, nearest_argument(parameter, joined[2])
    if parameter := PARAMETERS.get(name):
        return parameter, nearest_argument(parameter, value)
    if name in _OTHER_NAMES:
        return _by_other_name(PARAMETERS[_OTHER_NAMES[name]], value)
    negated = re.sub("^no_?", "", name)
    if negated != name and (parameter := PARAMETERS.get(_OTHER_NAMES.get(negated, negated))):
        return _by_other_name(parameter, "off")
    if parameter := _by_spelling(name, value):
        return parameter, nearest_argument(parameter, value)
    return None


def _by_other_name(parameter: Parameter, value: str) -> tuple[Parameter, str | None]:
    if parameter.values == BARE or parameter.name == "nosmt":
        # The switch is negative, so `smt=on` must not be answered with `nosmt`.
        return parameter, parameter.name if value in ("off", "0", "no", "false") else None
    return parameter, nearest_argument(parameter, value)


def _by_spelling(name: str, value: str) -> Parameter | None:
    if "." in name:
        # A module's parameter, such as i915.mitigations, is that module's business.
        match = nearest(name, (known for known in PARAMETERS if "." in known), cutoff=0.9)
    elif len(name) > _SHORT_NAME:
        match = nearest(name, PARAMETERS, cutoff=0.8)
    else:
        # Nearly any short name is close to another, so the value has to fit too.
        fitting = [known for known, parameter in PARAMETERS.items() if accepts(parameter, value)]
        match = nearest(name, fitting, cutoff=0.66 if value else 0.8)
    return PARAMETERS[match] if match else None
