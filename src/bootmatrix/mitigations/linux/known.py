"""The x86 parameters that are about mitigations, and the values that the kernel accepts for each."""

from dataclasses import dataclass

from bootmatrix.mitigations.linux.cmdline import parameter_name


@dataclass(frozen=True)
class Parameter:
    name: str
    values: tuple[str, ...] = ()
    """The empty text stands for the bare name."""
    vulnerability: str = ""
    """The sysfs file that reports on it."""
    short_for: str = ""
    """The `name=value` that a bare switch stands for."""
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
    """The name and value that an argument sets: `nopti` gives `("pti", "off")`."""
    parameter = find_parameter(argument)
    if parameter and parameter.short_for:
        argument = parameter.short_for
    return parameter_name(argument), argument.partition("=")[2]


def split_mitigations(value: str) -> tuple[str, list[str]]:
    """The global mode of a `mitigations=` value, which may be empty, and the words after it."""
    words = value.split(",")
    length = 2 if words[:2] == ["auto", "nosmt"] else 1
    return ",".join(words[:length]), words[length:]
