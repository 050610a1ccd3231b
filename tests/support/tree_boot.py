"""What a simulated host's boot loader and kernel do to its file tree."""

import re
import shlex
import struct
import uuid
from dataclasses import dataclass
from pathlib import Path

from support.kernels import notes_of
from support.model_kernel import started_with
from support.states import SKYLAKE, SKYLAKE_OFF, booted
from support.tree_layouts import EFI_VARIABLE, RELEASE, efi_value, environment_block

_CPU = "sys/devices/system/cpu"
SIGNATURE = 0x506E3
FLOORS = {"1.40": 0xC2, "1.80": 0xE2, "U30@06-20-2018": 0xC2}
"""By BIOS version, after which @ begins a date. The host's own initramfs holds 0xf0."""


@dataclass(frozen=True)
class Loaded:
    cmdline: str
    kernel: Path | None = None
    initrds: tuple[Path, ...] = ()


def write_files(root, files):
    for name, content in files.items():
        file, data = root / name, content if isinstance(content, bytes) else content.encode()
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            continue
        # Emptying a file first would make ext4 write it out, which is slow.
        with file.open("r+b") as output:
            output.truncate(output.write(data))


def grub_cmdline(words):
    """As grub_create_loader_cmdline joins them."""
    escaped = (re.sub(r"""[\\'"]""", r"\\\g<0>", word) for word in words)
    return " ".join(f'"{word}"' if " " in word else word for word in escaped)


def run_loader(root, layout, can_write):
    """What a one-shot entry loads, or None for the default entry."""
    return _run_grub(root, layout, can_write) if layout.grub_folder else _run_systemd_boot(root, layout)


def _run_grub(root, layout, can_write):
    folder = root / layout.grub_folder
    custom = (folder / "custom.cfg").read_text(errors="replace") if (folder / "custom.cfg").exists() else ""
    store, key = folder / "grubenv", "next_entry"
    if flag := re.search(r"--set=bootmatrix_partition '(.*)'", custom):
        partition = "boot/efi" if flag[1] == "E5B0-0001" else f"dev/disk/by-uuid/{flag[1]}"
        store, key = root / partition / "bootmatrix.env", "bootmatrix_next"
    block = store.read_text() if store.exists() else ""
    variables = dict(re.findall(r"^(\w+)=(.*)$", block, re.M))
    chosen = variables.get(key) and ("bootmatrix" * can_write if flag else variables[key])
    if not chosen or "load_env" not in (folder / "grub.cfg").read_text():
        return None

    def save(**changes):
        # grub-editenv puts a warning under the first line, which save_env leaves.
        variables.update(changes)
        first, rest = environment_block(variables).split("\n", 1)
        warning = "".join(re.findall(r"^# WARNING.*\n", block, re.M))
        if can_write and (flag or not layout.abstraction):
            store.write_text(f"{first}\n{warning}{rest}"[:1024])

    save(**{key: ""})
    entry = re.search(rf"--id {chosen} {{\n.*?^ *if (linux[^\n]*); fi$", custom, re.M | re.S)
    if not entry:
        return None
    load, _, start = entry[1].rpartition("; then if ")
    _, kernel, *arguments = shlex.split(load)
    _, *images = shlex.split(start.partition(";")[0])
    files = [root / layout.partition / path.lstrip("/") for path in (kernel, *images)]
    if not all(file.exists() for file in files):
        save(bootmatrix_failed="1")
        return None
    return Loaded("BOOT_IMAGE=" + grub_cmdline([kernel, *arguments]), files[0], tuple(files[1:]))


def _run_systemd_boot(root, layout):
    variable = root / EFI_VARIABLE.format("LoaderEntryOneShot")
    name = variable.read_bytes()[4:].decode("utf-16-le").rstrip("\0") if variable.exists() else ""
    variable.unlink(missing_ok=True)
    file = root / layout.partition / "loader/entries" / name
    selected = name if file.is_file() else layout.default_entry
    write_files(root, {EFI_VARIABLE.format("LoaderEntrySelected"): efi_value(selected)})
    if not file.is_file():
        return None
    paths = re.findall(r"^(?:linux|efi|initrd) /(.*)", file.read_text(), re.M)
    kernel, *initrds = (root / layout.partition / path for path in paths)
    options = re.search(r"^options (.*)", file.read_text(), re.M)[1]
    return Loaded(f"{layout.first_word} {options}", kernel, tuple(initrds))


def _version_of(kernel):
    if kernel is None or kernel.suffix == ".efi":
        return RELEASE, "#1 SMP"
    told = re.search(rb"([\w.-]+) \(builder@lab\) ([^\0]*)", kernel.read_bytes())
    return (told[1].decode(), told[2].decode()) if told else (kernel.name.removeprefix("vmlinuz-"), "#1 SMP")


def _microcode(loaded, floor):
    """As the kernel: only the first image counts, and only what is newer than the BIOS's."""
    if "dis_ucode_ldr" in loaded.cmdline.split():
        return floor
    first = loaded.initrds[0].read_bytes() if loaded.initrds else b""
    if b"kernel/x86/microcode/GenuineIntel.bin" not in first:
        return max(floor, 0xF0)
    headers = (struct.unpack_from("<4I", first, at) for at in range(0, len(first) - 16, 16))
    return max(floor, *(revision for one, revision, _, cpu in headers if (one, cpu) == (1, SIGNATURE)))


def start_kernel(root, loaded, bios, faults):
    """A Skylake whose kernel knows `mitigations=off` and `pti=off`, and others only if it is set to."""
    state, cmdline = SKYLAKE, loaded.cmdline
    version, _, date = bios.partition("@")
    release, build = _version_of(None if faults["ignores_kernel"] else loaded.kernel)
    floor = faults["floor"] or FLOORS.get(bios, 0xE2)
    revision = _microcode(loaded, floor)
    first, second = (floor if cpu in faults["stuck_cpus"] else revision for cpu in (0, 1))
    if faults["obeys_all_switches"]:
        state = started_with(SKYLAKE, cmdline)
    elif "mitigations=off" in cmdline.split():
        state = booted(SKYLAKE, **SKYLAKE_OFF)
    elif "pti=off" in cmdline.split():
        state = booted(SKYLAKE, drop_flags="pti", meltdown="Vulnerable")
    vendor, family, model, stepping = faults["cpu"]
    cpuinfo = (
        f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\nmodel name\t: Simulated CPU\n"
        f"stepping\t: {stepping}\n"
        f"microcode\t: %#x\nflags\t\t: {' '.join(state.flags)}\nbugs\t\t: cpu_meltdown\n"
    )
    files = {
        "proc/cmdline": cmdline,
        "proc/cpuinfo": f"processor\t: 0\n{cpuinfo % first}\nprocessor\t: 1\n{cpuinfo % second}",
        "proc/uptime": "20.50 30.00",
        "proc/sys/kernel/random/boot_id": uuid.uuid4(),
        "proc/sys/kernel/osrelease": release,
        "proc/sys/kernel/version": build,
        "sys/class/dmi/id/bios_version": version,
        "sys/class/dmi/id/bios_date": date.replace("-", "/"),
        f"{_CPU}/smt/control": "on",
        f"{_CPU}/smt/active": "1",
        f"{_CPU}/online": "0-7",
    } | {f"{_CPU}/vulnerabilities/{name}": text for name, text in state.vulnerabilities.items()}
    write_files(root, {name: f"{text}\n" for name, text in files.items()})
    told = f"{release} (builder@lab) {build}".encode()
    write_files(root, {"sys/kernel/notes": notes_of(told + b"other" * faults["other_build_id"])})
    (root / "run/systemd/system").mkdir(parents=True, exist_ok=True)
    for file in [*root.glob("run/bootmatrix-*"), *root.glob("run/motd.d/*"), *root.glob("proc/[0-9]*/*")]:
        file.unlink()
