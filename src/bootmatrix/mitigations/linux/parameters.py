"""Checking mitigation arguments before a reboot. The kernel boots with a misspelt one and ignores it."""

from collections.abc import Iterator
from itertools import combinations

from bootmatrix.mitigations.linux.cmdline import split_at_init
from bootmatrix.mitigations.linux.known import PARAMETERS, RETBLEED_MODES, find_parameter, setting
from bootmatrix.mitigations.linux.misspellings import intended_parameter
from bootmatrix.mitigations.linux.values import accepts, describe_values, nearest_argument


def is_mitigation_argument(argument: str) -> bool:
    """Whether the default config takes it off the host's own command line."""
    return find_parameter(argument) is not None


def may_stop_smt(argument: str) -> bool:
    """Whether it takes sibling threads offline, always or on some CPUs."""
    return is_mitigation_argument(argument) and ("nosmt" in argument or argument.startswith("l1tf=full"))


def lint_argument(argument: str) -> str | None:
    """What is wrong with one argument. None for a right one, and for one that is not about mitigations."""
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
    """What is wrong with one config's arguments, each alone and taken together."""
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
    """Whether two mitigation arguments give one setting different values."""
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
