"""Whether the kernel would accept a mitigation parameter's value. It ignores most bad ones in silence."""

from bootmatrix.mitigations.linux.known import (
    BARE,
    GLOBAL_MODES,
    PARAMETERS,
    RETBLEED_MODES,
    VECTOR_OPT_OUTS,
    Parameter,
    split_mitigations,
)
from bootmatrix.util.spelling import nearest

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
    """The valid argument that was most likely meant. None where any guess could be the opposite."""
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
