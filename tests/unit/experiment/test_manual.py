from bootmatrix.axes.config import PRESETS as NAMES
from bootmatrix.experiment import attribution
from bootmatrix.experiment.file import configs, loader
from bootmatrix.util import shipped

MANUAL = (shipped.COLLECTION / "docs" / "experiments.md").read_text()
PRESETS = (shipped.COLLECTION / "docs" / "presets.md").read_text()


def test_every_key_is_described():
    assert [key for key in (*loader.KEYS, *configs.KEYS) if f"| `{key}` |" not in MANUAL] == []


def test_every_preset_factor_and_alternative_is_described():
    names = [*NAMES, *(name.removesuffix("-off") for name in attribution.SHARES)]
    assert [name for name in names if f"| `{name}` |" not in PRESETS] == []
