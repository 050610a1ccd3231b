"""`attribute`: the configs that split the cost by mitigation, by names that are the same on every host."""

from collections.abc import Mapping

from bootmatrix.axes.config import Config, Share
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted

BASELINE, TOTAL = "default", "off"

FACTORS = {
    "meltdown": ["meltdown"],
    "spectre_v1": ["spectre_v1"],
    "spectre_v2": ["spectre_v2"],
    "spectre_v2_user": ["spectre_v2"],
    "bhi": ["spectre_v2"],
    "retbleed": ["retbleed"],
    "return_thunk": ["retbleed", "spec_rstack_overflow"],
    "its": ["indirect_target_selection"],
    "buffer_clearing": ["mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling"],
    "tsa": ["tsa"],
    "ssbd": ["spec_store_bypass"],
    "srbds": ["srbds"],
    "gds": ["gather_data_sampling"],
    "l1tf": ["l1tf"],
    "itlb_multihit": ["itlb_multihit"],
    "vmscape": ["vmscape"],
}
"""Each factor has the vulnerabilities that it is for."""
_CHEAPER_FORMS = {
    "spectre_v2": ["retpoline"],
    "bhi": ["vmexit"],
    "retbleed": ["stuff"],
    "return_thunk": ["unret", "vmexit"],
    "its": ["vmexit"],
    "tsa": ["vm"],
    "ssbd": ["prctl"],
}

SHARES = {
    f"{factor}-{form}": Share(
        kind="part" if form == "off" else "alternative", factor=factor, vulnerabilities=vulnerabilities
    )
    for factor, vulnerabilities in FACTORS.items()
    for form in ("off", *_CHEAPER_FORMS.get(factor, []))
}
"""They are keyed by the name of each config that a survey can add, in the order of their listing."""


def with_fixed_configs(written: Mapping[str, Config], line: int, problems: Problems) -> dict[str, Config]:
    """The two configs that every host gets come first."""
    fixed = {BASELINE: Config(), TOTAL: Config(preset="off", share=Share(kind="total"))}
    for name, config in written.items():
        is_the_default = name == BASELINE and config in (Config(), Config(preset="default"))
        if (name in fixed or name in SHARES) and not is_the_default:
            problems.add(
                line, f"`attribute` generates a config named {quoted(name)}. Rename or remove yours."
            )
    return fixed | {name: config for name, config in written.items() if name not in fixed}


def is_from_a_survey(config: Config) -> bool:
    return config.share is not None and config.share.kind != "total"


def with_generated(configs: Mapping[str, Config], generated: Mapping[str, Config]) -> dict[str, Config]:
    """Gives one order, whichever host was surveyed first. Only the share is common to all hosts."""
    known = {name for name, config in (*configs.items(), *generated.items()) if is_from_a_survey(config)}
    return {name: config for name, config in configs.items() if name not in known} | {
        name: Config(share=share) for name, share in SHARES.items() if name in known
    }
