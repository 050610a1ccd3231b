"""The x86 mitigation parameters, and the checks of their spelling. The kernel ignores a misspelt one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from bootmatrix.mitigations.linux.cmdline import parameter_name, split_at_init
from bootmatrix.util.spelling import nearest


@dataclass(frozen=True)
class Parameter:
    name: str
    values: tuple[str, ...] = ()
    """The empty text stands for the bare name."""
    vulnerability: str = ""
    """This sysfs file reports on the parameter."""
    short_for: str = ""
    """A bare switch stands for this `name=value`."""
    exact_spelling: bool = False
    """Kernels up to 6.12 find it by a search of their own, for which `-` is not `_`."""


BARE = ("",)
GLOBAL_MODES = ("auto", "auto,nosmt", "off")
VECTOR_OPT_OUTS = ("no_user_kernel", "no_user_user", "no_guest_host", "no_guest_guest", "no_cross_thread")
RETBLEED_MODES = ("auto", "off", "unret", "ibpb", "stuff")
RETBLEED_MODIFIERS = ("nosmt", "force")

_CLEARING = ("full", "full,nosmt", "off")
_RETPOLINES = ("retpoline", "retpoline,generic", "retpoline,lfence", "retpoline,amd")
_IBRS = ("eibrs", "eibrs,lfence", "eibrs,retpoline", "ibrs")
RHEL_IBRS = ("ibrs_always", "retpoline,ibrs_user")
"""Only kernels built on RHEL's know these values of spectre_v2."""
_BOOLEANS = ("on", "off", "1", "0", "y", "n", "Y", "N")

PARAMETERS = {
    parameter.name: parameter
    for parameter in (
        Parameter("mitigations", GLOBAL_MODES),
        Parameter("pti", ("auto", "on", "off"), "meltdown"),
        Parameter("nopti", BARE, "meltdown", short_for="pti=off"),
        Parameter("nospectre_v1", BARE, "spectre_v1"),
        Parameter(
            "spectre_v2",
            ("auto", "on", "off", *_RETPOLINES, *_IBRS, *RHEL_IBRS),
            "spectre_v2",
            exact_spelling=True,
        ),
        Parameter("nospectre_v2", BARE, "spectre_v2", short_for="spectre_v2=off", exact_spelling=True),
        Parameter(
            "spectre_v2_user",
            ("auto", "on", "off", "prctl", "prctl,ibpb", "seccomp", "seccomp,ibpb"),
            "spectre_v2",
            exact_spelling=True,
        ),
        Parameter("spectre_bhi", ("on", "off", "vmexit"), "spectre_v2"),
        # Only vendors' kernels of 2018 read these two, but they live on in widely copied command lines.
        Parameter("noibrs", BARE, "spectre_v2"),
        Parameter("noibpb", BARE, "spectre_v2"),
        Parameter(
            "spec_store_bypass_disable",
            ("auto", "on", "off", "prctl", "seccomp"),
            "spec_store_bypass",
            exact_spelling=True,
        ),
        Parameter(
            "nospec_store_bypass_disable",
            BARE,
            "spec_store_bypass",
            short_for="spec_store_bypass_disable=off",
            exact_spelling=True,
        ),
        Parameter("l1tf", ("flush", "flush,nosmt", "flush,nowarn", "full", "full,force", "off"), "l1tf"),
        Parameter("kvm_intel.vmentry_l1d_flush", ("auto", "always", "cond", "never"), "l1tf"),
        Parameter("l1d_flush", ("on", "off")),
        Parameter("mds", _CLEARING, "mds"),
        Parameter("tsx_async_abort", _CLEARING, "tsx_async_abort"),
        Parameter("tsx", ("on", "off", "auto")),
        Parameter("kvm.nx_huge_pages", ("auto", "force", "never", *_BOOLEANS), "itlb_multihit"),
        Parameter("srbds", ("off",), "srbds"),
        Parameter("mmio_stale_data", _CLEARING, "mmio_stale_data"),
        Parameter("retbleed", (*RETBLEED_MODES, *RETBLEED_MODIFIERS), "retbleed"),
        Parameter("gather_data_sampling", ("off", "force"), "gather_data_sampling"),
        Parameter(
            "spec_rstack_overflow",
            ("safe-ret", "off", "microcode", "ibpb", "ibpb-vmexit"),
            "spec_rstack_overflow",
        ),
        Parameter("reg_file_data_sampling", ("on", "off"), "reg_file_data_sampling"),
        Parameter(
            "indirect_target_selection",
            ("on", "off", "force", "vmexit", "stuff"),
            "indirect_target_selection",
        ),
        Parameter("tsa", ("on", "off", "user", "vm"), "tsa"),
        Parameter("vmscape", ("ibpb", "off", "force"), "vmscape"),
        Parameter("nosmt", ("", "force")),
        Parameter("nopcid", BARE),
        Parameter("noinvpcid", BARE),
    )
}


def find_parameter(argument: str) -> Parameter | None:
    return PARAMETERS.get(parameter_name(argument))


def setting(argument: str) -> tuple[str, str]:
    """Returns the name and value that an argument sets: `nopti` gives `("pti", "off")`."""
    parameter = find_parameter(argument)
    if parameter and parameter.short_for:
        argument = parameter.short_for
    return parameter_name(argument), argument.partition("=")[2]


def split_mitigations(value: str) -> tuple[str, list[str]]:
    """Returns the global mode of a `mitigations=` value, which may be empty, and the words after it."""
    words = value.split(",")
    length = 2 if words[:2] == ["auto", "nosmt"] else 1
    return ",".join(words[:length]), words[length:]


def is_mitigation_argument(argument: str) -> bool:
    """Says whether the default config takes it off the host's own command line."""
    return find_parameter(argument) is not None


def may_stop_smt(argument: str) -> bool:
    """Says whether it takes sibling threads offline, always or on some CPUs."""
    return is_mitigation_argument(argument) and ("nosmt" in argument or argument.startswith("l1tf=full"))


def lint_argument(argument: str) -> str | None:
    """Says what is wrong with one argument. It gives None for a right one, or one about something else."""
    parameter = find_parameter(argument)
    if parameter is None:
        return _misspelt_name(argument)
    name, equals, value = argument.partition("=")
    if not accepts(parameter, value) or (equals and not value):
        advice = _joined_arguments(argument) or nearest_argument(parameter, value)
        return f"{argument!r} is not valid: {describe_values(parameter)}.{_did_you_mean(advice)}"
    if parameter.exact_spelling and name != parameter.name:
        advice = parameter.name + equals + value
        return f"{argument!r} is ignored by kernels that need underscores in it.{_did_you_mean(advice)}"
    return None


def lint_arguments(arguments: list[str]) -> list[str]:
    """Says what is wrong with one config's arguments, each alone and taken together."""
    own, for_init = split_at_init(arguments)
    linted = {argument: lint_argument(argument) for argument in own}
    valid = [item for item, problem in linted.items() if not problem and is_mitigation_argument(item)]
    misplaced = [
        f"{argument!r} comes after '--', so it goes to init and not to the kernel. Move it before '--'."
        for argument in for_init
        if is_mitigation_argument(argument)
    ]
    return [*filter(None, linted.values()), *_contradictions(valid), *misplaced]


def contradict(first: str, second: str) -> bool:
    """Says whether two mitigation arguments give one setting different values."""
    (name, value), (other_name, other_value) = setting(first), setting(second)
    if name != other_name or name == "nosmt":
        return False
    if name == "retbleed":
        return len({*value.split(","), *other_value.split(",")} & set(RETBLEED_MODES)) > 1
    if name == "indirect_target_selection" and "force" in (value, other_value):
        return "off" in (value, other_value)
    return value != other_value


def _misspelt_name(argument: str) -> str | None:
    intended = intended_parameter(argument)
    if intended is None:
        return None
    parameter, advice = intended
    remedy = _did_you_mean(advice) or f" The nearest is {parameter.name}: {describe_values(parameter)}."
    return f"{argument!r} is not an x86 kernel parameter, so it would change nothing.{remedy}"


def _did_you_mean(advice: str | None) -> str:
    return f" Did you mean {advice!r}?" if advice else ""


def _joined_arguments(argument: str) -> str | None:
    """`mds=off,pti=off` with the space that it needs."""
    for position, character in enumerate(argument):
        head, tail = argument[:position], argument[position + 1 :]
        if character in ",;" and _is_valid(head) and _is_valid(tail):
            return f"{head} {tail}"
    return None


def _is_valid(argument: str) -> bool:
    name, _, value = argument.partition("=")
    return name in PARAMETERS and accepts(PARAMETERS[name], value)


def _contradictions(arguments: list[str]) -> Iterator[str]:
    for first, second in combinations(arguments, 2):
        if contradict(first, second):
            yield f"{first!r} and {second!r} contradict each other. Keep one of them."
        elif _needs_retpolines(first) and _rules_out_retpolines(second):
            yield _without_retpolines(first, second)
        elif _needs_retpolines(second) and _rules_out_retpolines(first):
            yield _without_retpolines(second, first)


def _needs_retpolines(argument: str) -> bool:
    name, value = setting(argument)
    return name == "retbleed" and "stuff" in value.split(",")


def _rules_out_retpolines(argument: str) -> bool:
    name, value = setting(argument)
    return name == "spectre_v2" and value not in ("auto", "on", "retpoline", "retpoline,generic")


def _without_retpolines(stuffing: str, other: str) -> str:
    return f"{stuffing!r} works only with retpolines, which {other!r} rules out. Use 'spectre_v2=retpoline'."


_WORDS_FOR_OFF = ("0", "no", "n", "false", "none", "disable", "disabled")
_WORDS_FOR_ON = ("1", "yes", "y", "true", "on", "enable", "enabled", "auto", "default", "full")


def accepts(parameter: Parameter, value: str) -> bool:
    if parameter.name == "mitigations":
        mode, opt_outs = split_mitigations(value)
        return bool(value) and mode in ("", *GLOBAL_MODES) and set(opt_outs) <= set(VECTOR_OPT_OUTS)
    if parameter.name == "retbleed":
        words = set(value.split(","))
        return words <= set(parameter.values) and len(words & set(RETBLEED_MODES)) <= 1
    return value in parameter.values


def nearest_argument(parameter: Parameter, value: str) -> str | None:
    """Returns the valid argument that was likely meant, or None where a guess could be the opposite."""
    if parameter.values == BARE:
        return None if value.lower() in _WORDS_FOR_OFF else parameter.name
    meant = _nearest_value(parameter, value.lower())
    if meant is None:
        return None
    return f"{parameter.name}={meant}" if meant else parameter.name


def describe_values(parameter: Parameter) -> str:
    if parameter.values == BARE:
        return f"{parameter.name} takes no value"
    if parameter.name == "retbleed":
        return f"retbleed takes one of {' | '.join(RETBLEED_MODES)}, to which ,nosmt or ,force may be added"
    choices = " | ".join(value or "no value" for value in parameter.values)
    if parameter.name == "mitigations":
        choices += f", then any of ,{' ,'.join(VECTOR_OPT_OUTS)}"
    return f"{parameter.name} takes {choices}"


def _nearest_value(parameter: Parameter, value: str) -> str | None:
    if accepts(parameter, value):
        return value
    if parameter.name == "nosmt" and value in _WORDS_FOR_ON:
        return ""
    if value in _WORDS_FOR_OFF:
        return "off" if "off" in parameter.values else None
    if value in _WORDS_FOR_ON:
        return next((word for word in ("on", "auto", "full") if word in parameter.values), None)
    if with_mode := [choice for choice in parameter.values if choice.endswith(f",{value}")]:
        return with_mode[0]
    return _word_by_word(parameter, value) or nearest(value, filter(None, parameter.values))


def _word_by_word(parameter: Parameter, value: str) -> str | None:
    vocabulary = ",".join(parameter.values).split(",")
    if parameter is PARAMETERS["mitigations"]:
        vocabulary += VECTOR_OPT_OUTS
    words = [nearest(word, vocabulary) or word for word in value.rstrip(",").split(",")]
    for candidate in (words, words[::-1], ["", *words]):
        if accepts(parameter, ",".join(candidate)):
            return ",".join(candidate) or None
    return None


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
    """Returns the parameter that an unknown argument was meant to be, and how to write it."""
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
