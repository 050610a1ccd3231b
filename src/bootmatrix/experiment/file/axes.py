"""`axes`: every combination of one config from each axis is a config."""

import itertools
import math
from collections.abc import Sequence

from bootmatrix.axes.cmdline import LONGEST_CMDLINE, too_long
from bootmatrix.axes.config import Config
from bootmatrix.experiment.file.configs import WrittenConfig, read_configs
from bootmatrix.experiment.model import MOST_CONFIGS
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Mapping, Node, is_empty

_Axis = dict[str, WrittenConfig]


def read_combinations(node: Node, problems: Problems) -> dict[str, Config]:
    axes = _read_axes(node, problems)
    if not axes:
        return {}
    count = math.prod(map(len, axes.values()))
    if count > MOST_CONFIGS:
        problems.add(node.line, f"the axes give more than {MOST_CONFIGS} configs. Use fewer.")
        return {}
    is_sound = _check_independence(axes, problems)
    configs: dict[str, Config] = {}
    for combination in itertools.product(*(axis.items() for axis in axes.values())):
        name = "+".join(name for name, _ in combination)
        if name in configs:
            problems.add(node.line, f"two combinations are named {quoted(name)}. Use names without a '+'.")
        parts = [written.config for _, written in combination]
        configs[name] = Config.combine(parts)
        # One example is enough: the same fault is in many combinations.
        if is_sound and (fault := _fault_of_whole(configs[name], parts)):
            problems.add(combination[-1][1].line, f"in the combination {quoted(name)}: {fault}")
            is_sound = False
    return configs


def _read_axes(node: Node, problems: Problems) -> dict[str, _Axis]:
    axes = {}
    for name, entry in values.as_entries(node, "'axes'", problems).items():
        what = f"axis {quoted(name)}"
        if axis := read_configs(entry.value, what, problems):
            axes[name] = axis
        elif isinstance(entry.value, Mapping) or is_empty(entry.value):
            problems.add(entry.key.line, f"{what} has no configs. Add some, or remove the axis.")
    return axes


def _check_independence(axes: dict[str, _Axis], problems: Problems) -> bool:
    """Whether each thing is set by one axis only."""
    is_independent = True
    owners: dict[str, tuple[str, int]] = {}
    for name, axis in axes.items():
        for written in axis.values():
            for setting in written.config.things_set():
                owner, line = owners.setdefault(setting, (name, written.line))
                if owner != name:
                    is_independent = False
                    problems.add(
                        written.line,
                        f"the axes {quoted(owner)} (line {line}) and {quoted(name)} both set {setting}. "
                        "Set it on one axis only.",
                    )
    return is_independent


def _fault_of_whole(whole: Config, parts: Sequence[Config]) -> str | None:
    if len(whole.cmdline) > LONGEST_CMDLINE:
        return f"the command line has {too_long(whole.cmdline)}"
    if any(lint_arguments(part.arguments) or part.fault() for part in parts):
        return None
    return next(iter(lint_arguments(whole.arguments)), whole.fault())
