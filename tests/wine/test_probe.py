"""probe.ps1 in a real PowerShell, against the model kernel."""

from support.wine import wine_host

from bootmatrix.host.shell import run_script
from bootmatrix.mitigations.windows.proof import verify_windows
from bootmatrix.mitigations.windows.recipes import MASK, OVERRIDE
from bootmatrix.mitigations.windows.settings import POWER_PLANS, WindowsSettings
from bootmatrix.targets.windows.powershell import powershell
from bootmatrix.targets.windows.probe import read_windows_state

MEMORY = OVERRIDE.key.replace("HKLM", "HKEY_LOCAL_MACHINE")
TURN_OFF = "".join(
    f"[Microsoft.Win32.Registry]::SetValue('{MEMORY}', '{place.name}', 3)\n" for place in (OVERRIDE, MASK)
)


def probe(host, first=""):
    return read_windows_state(run_script(host.shell, first + powershell("probe"), 300, "read the state"))


def test_the_registry_is_only_the_request_until_a_restart(tmp_path):
    off = WindowsSettings(mitigations="off")
    with wine_host(tmp_path) as host:
        home = probe(host)
        asked = probe(host, TURN_OFF + powershell("probe"))
        host.power_cycle()
        restarted = probe(host)
        host.set(cpu="zen", patched=False, server=True)
        host.power_cycle()
        unpatched = probe(host)

    assert (home.kernel, home.microcode, home.online_cpus) == ("Windows 17763.379", ["0x28"], "0-7")
    assert (home.simulated, home.smt_active, home.cpu.model) == (True, True, 60)
    assert (home.windows.override, home.windows.vbs, home.windows.defender) == (None, False, None)
    assert (home.windows.power_plan, home.windows.hotfixes_known) == (POWER_PLANS["balanced"], True)
    assert verify_windows(None, {}, home, home).problems == []

    assert (asked.boot_id, asked.windows.override) == (home.boot_id, 3)
    assert len(verify_windows(off, {}, asked, home).problems) == 2

    assert restarted.boot_id != home.boot_id
    assert verify_windows(off, {}, restarted, home).problems == []

    assert (unpatched.microcode, unpatched.windows.is_server) == (["0x8001138"], True)
    assert unpatched.vulnerabilities["spectre_v2"] == "Vulnerable: no Windows support"
