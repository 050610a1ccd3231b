"""The prefix that every host starts from, built once into the cache."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock
from wine.rig.prefix import POWERSHELL, RELAYED_PROGRAMS, Prefix, wine_program

from bootmatrix.util.cache import cache_folder

COMPILER = "x86_64-w64-mingw32-gcc"
_RIG = Path(__file__).parent
_POWERSHELL_VERSION = "7.5.4"
_MODELLED_CALLS = ("NtQuerySystemInformation", "NtSetInformationFile")
_NEEDLESS_SERVICES = ("PlugPlay", "winebus", "winehid", "wineusb", "Eventlog", "NDIS")


def built_once(name, build):
    """The cache's folder `name`, which `build(folder)` fills if it is not there."""
    folder = cache_folder() / "wine" / name
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_name(f"{name}.lock")):
        if not folder.exists():
            unfinished = folder.with_name(f"{name}.unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            build(unfinished)
            unfinished.rename(folder)
    return folder


def run_tool(*command, **options):
    if shutil.which(command[0]) is None:
        raise RuntimeError(f"{command[0]} is missing. Run: sh scripts/system_packages.sh wine")
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if finished.returncode:
        raise RuntimeError(f"{command[0]} failed: {(finished.stdout + finished.stderr)[-3000:]}")
    return finished.stdout


def copy_template(destination):
    shutil.copytree(
        built_once(f"prefix-{_recipe()}", _build), destination, symlinks=True, copy_function=_share
    )
    return Prefix(destination)


def _share(source, destination):
    """Programs are nearly all of the bulk, and nothing writes to them."""
    if not source.endswith((".dll", ".exe", ".sys", ".drv")):
        return shutil.copy2(source, destination)
    try:
        return os.link(source, destination)
    except OSError:
        return Path(destination).symlink_to(source)


def _recipe():
    sources = [path for part in ("native", "dotnet", "powershell") for path in (_RIG / part).iterdir()]
    digest = hashlib.sha256(run_tool(wine_program("wine64", "wine"), "--version").encode())
    for path in sorted([*sources, _RIG / "template.py", _RIG / "prefix.py"]):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _build(folder):
    powershell = built_once(f"powershell-{_POWERSHELL_VERSION}", _download_powershell)
    prefix = Prefix(folder)
    prefix.rig.mkdir(parents=True)
    usual = prefix.environment
    try:
        # With mscoree, a new prefix asks for Mono. Without it, .NET programs do not load.
        prefix.environment = usual | {"WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
        prefix.start()
        _configure(prefix)
        prefix.stop()
        prefix.environment = usual
        (folder / "dosdevices/z:").unlink()
        (folder / ".update-timestamp").write_text("disable\n")
        _compile_stand_ins(prefix)
        _install_powershell(prefix, powershell)
        prefix.start()
        _compile_startup_hook(prefix)
    finally:
        prefix.stop()


def _download_powershell(folder):
    if shutil.which("micromamba") is None:
        raise RuntimeError(
            "The Wine host takes PowerShell for Windows from conda-forge, with micromamba. "
            "Install micromamba and put it on the PATH."
        )
    environment = folder / "environment"
    run_tool(
        *("micromamba", "create", "--yes", "--quiet", "--prefix", environment, "--platform", "win-64"),
        *("--root-prefix", folder / "packages", "--override-channels", "--channel", "conda-forge"),
        *("--no-deps", "--always-copy", f"powershell={_POWERSHELL_VERSION}"),
    )
    (environment / "powershell").rename(folder / "powershell")
    shutil.rmtree(environment)
    shutil.rmtree(folder / "packages", ignore_errors=True)


def _configure(prefix):
    prefix.run("winecfg.exe", "-v", "win10")
    prefix.run("reg.exe", "add", r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null", "/f")
    for service in _NEEDLESS_SERVICES:
        key = rf"HKLM\System\CurrentControlSet\Services\{service}"
        prefix.run("reg.exe", "add", key, "/v", "Start", "/t", "REG_DWORD", "/d", "4", "/f")
    for name in ("rig/updates", "rig/kernel", "rig/scripts", "windows/system32/Tasks"):
        (prefix.drive_c / name).mkdir(exist_ok=True)


def _compile_stand_ins(prefix):
    def compile_to(target, source, *options):
        target.unlink(missing_ok=True)
        run_tool(COMPILER, "-O1", "-s", "-Wall", "-Werror", "-o", target, _RIG / "native" / source, *options)

    compile_to(prefix.rig / "launch.exe", "launch.c", "-municode")
    compile_to(prefix.rig / "registry.exe", "registry.c", "-municode")
    compile_to(prefix.rig / "model-power.dll", "powrprof.c", "-shared", "-lrpcrt4")
    compile_to(prefix.rig / "model-kernel.dll", "kernel.c", "-shared", _write_ntdll_exports(prefix))
    compile_to(prefix.system32 / "powercfg.exe", "powercfg.c", "-municode")
    for name in RELAYED_PROGRAMS:
        compile_to(prefix.system32 / f"{name}.exe", "relay.c", "-municode", f'-DPROGRAM="{name}"', "-lws2_32")


def _write_ntdll_exports(prefix):
    """The model kernel replaces ntdll as a whole, so it has to forward all that it does not model."""
    headers = run_tool("x86_64-w64-mingw32-objdump", "-p", prefix.system32 / "ntdll.dll")
    names = set(re.findall(r"^\s*\[ *\d+\].* ((?:Nt|Rtl)[A-Z]\w+)$", headers, re.M))
    forwards = "".join(f"{name} = ntdll.{name}\n" for name in sorted(names - set(_MODELLED_CALLS)))
    exports = prefix.rig / "model-kernel.def"
    exports.write_text("\n".join(["EXPORTS", *_MODELLED_CALLS, forwards]))
    return exports


def _install_powershell(prefix, download):
    home = prefix.system32 / "WindowsPowerShell/v1.0"
    shutil.rmtree(home)
    shutil.copytree(download / "powershell", home, copy_function=_share)
    shutil.copy(home / "pwsh.exe", home / "powershell.exe")
    shutil.copy(_RIG / "powershell/run.ps1", prefix.rig)
    for module in (_RIG / "powershell").glob("*.psm1"):
        folder = home / "Modules" / module.stem
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        shutil.copy(module, folder)
    # The real Get-HotFix would be found before the stand-in.
    manifest = home / "Modules/Microsoft.PowerShell.Management/Microsoft.PowerShell.Management.psd1"
    manifest.write_text(re.sub(r',\s*"Get-HotFix"', "", manifest.read_text()))


def _compile_startup_hook(prefix):
    shutil.copy(_RIG / "dotnet/StartupHook.cs", prefix.rig)
    script = r"Add-Type -Path C:\rig\StartupHook.cs -OutputAssembly C:\rig\StartupHook.dll"
    prefix.run(r"C:\rig\launch.exe", RIG_COMMAND=f'{POWERSHELL} -Command "{script}"', DOTNET_STARTUP_HOOKS="")
