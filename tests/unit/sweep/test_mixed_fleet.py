import pytest

from bootmatrix.host.shell import Sections
from bootmatrix.targets.windows.powershell import powershell_literal
from bootmatrix.targets.windows.target import windows_findings
from bootmatrix.util.errors import InputError


@pytest.fixture(autouse=True)
def _hosts(lab):
    lab.list("linux")
    lab.list("windows", system="windows")


def planned(lab, configs, more="", workloads="[syscall]"):
    lab.experiment(configs, workloads=workloads, more=more)
    return lab.propose().plan.hosts


def skipped(plan):
    return {skip.name: skip.reason for skip in plan.skipped}


def test_each_system_runs_the_configs_that_mean_something_on_it(lab):
    plans = planned(
        lab,
        "{default: {}, both: {cmdline: nopti, windows: {meltdown: off}}, linux: {cmdline: nopti}, "
        "windows: {windows: {retpoline: on}}, microcode: {microcode: bios, windows: {meltdown: off}}}",
        workloads="[syscall, postmark]",
    )
    assert skipped(plans["linux"]) == {"windows": "only for Windows"}
    assert skipped(plans["windows"]) == {
        "linux": "only for Linux, since it has no `windows`",
        "microcode": "only for Linux: microcode on Windows comes from an update or from the BIOS",
        "postmark": "does not run on Windows",
    }


def test_a_combination_is_skipped_where_a_part_would_be_missing_from_it(lab):
    axes = """
    axes:
      smt: {smt: {}, nosmt: {cmdline: nosmt}}
      pti: {pti: {}, nopti: {cmdline: nopti, windows: {meltdown: off}}}
    """
    plans = planned(lab, "{}", axes)
    assert (list(skipped(plans["windows"])), skipped(plans["linux"])) == (["nosmt+pti", "nosmt+nopti"], {})


def test_a_host_without_the_baseline_is_an_error(lab):
    with pytest.raises(InputError, match="windows would have no baseline"):
        planned(lab, "{off: {cmdline: mitigations=off}}")


def test_updates_are_switched_once(lab):
    patched = "windows: {updates: {present: KB4056892}"
    lab.experiment(
        f"{{before: {{}}, after: {{{patched}}}}}, off: {{cmdline: nopti, {patched}, meltdown: off}}}}}}",
        rounds=3,
        workloads="[syscall]",
    )
    plans = lab.propose().plan.hosts
    assert [boot.config == "before" for boot in plans["windows"].boots] == [True] * 3 + [False] * 6
    assert plans["windows"].groups == dict.fromkeys(["after", "off"], "KB4056892 present")
    assert plans["linux"].groups == {}


@pytest.mark.parametrize(
    ("facts", "checks"),
    [
        ({"pending_restart": "RebootPending"}, ["pending_boot"]),
        ({"pending_restart": "RebootPending", "windows_note": "{}"}, []),
        ({"bitlocker": "unknown: Access denied"}, ["encryption"]),
        ({"logins": "LAB\\games\nLAB\\games", "auto_logon": "Games"}, []),
        ({"logins": "LAB\\games\nLAB\\guest", "auto_logon": "games"}, ["logged_in"]),
    ],
)
def test_windows_preflight(facts, checks):
    assert [finding.check for finding in windows_findings(Sections(facts))] == checks


def test_text_stays_text_in_powershell():
    assert powershell_literal("it's \u2018$(x)\u2019") == "'it''s \u2018\u2018$(x)\u2019\u2019'"
