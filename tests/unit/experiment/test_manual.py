import re

import pytest
from support.experiments import write_role

from bootmatrix import shipped
from bootmatrix.experiment import attribution
from bootmatrix.experiment_file import configs, loader, presets

MANUAL = (shipped.COLLECTION / "docs" / "experiments.md").read_text()
PRESETS = (shipped.COLLECTION / "docs" / "presets.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```", MANUAL + PRESETS, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_loads_as_it_says(lab, example):
    # The examples give these two no options, so any role of the name will do.
    for name in ("postmark", "sockperf"):
        write_role(lab.roles, f"workload_{name}")
    lab.file.write_text(example)
    names = [use.name for use in lab.load().workloads]
    assert names == (re.findall(r"# recorded as (\S+)", example) or names)
    assert names


def test_every_key_is_described():
    assert [key for key in (*loader.KEYS, *configs.KEYS) if f"| `{key}` |" not in MANUAL] == []


def test_every_preset_factor_and_alternative_is_described():
    names = [*presets.PRESETS, *(name.removesuffix("-off") for name in attribution.SHARES)]
    assert [name for name in names if f"| `{name}` |" not in PRESETS] == []
