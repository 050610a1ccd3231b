"""Every shipped workload through matrix.yml, with its real program from Debian's packages.

DaCapo and PTS are in no registry: see `support.chroot_tools`. With `-k`, only the roles named there are run.
"""

import re
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.chroot_tools import PTS_HOME, PTS_PROFILE
from support.tree_project import ANSIBLE_PLAYBOOK

from bootmatrix.results.folder import SweepFolder
from bootmatrix.workloads.catalog import Catalog

DESCRIPTIONS = {name: Catalog().find(name).description for name in Catalog().names()}
# tests/guests/test_vms.py has those that need KVM.
ROLES = [name for name, each in DESCRIPTIONS.items() if "linux" in each.systems and not each.runs_vms]
TEXT = "{{ 6 * 7 }} $(false) `false` \"'"
PTS = {"profile": PTS_PROFILE, "unit": "Points", "better": "higher", "choices": {"size": "1"}}
NOT_ON_EVERY_MACHINE = {"clock", "energy"}
NEEDED = {
    "command": {"run": "echo '2 ^ 9999' | bc", "packages": ["bc"]},
    # Not every kernel offers its ciphers to programs.
    "cryptsetup": {"algorithms": ["pbkdf2-sha256"]},
    "pts": PTS,
}
VARIANTS = {
    **{
        f"fio-{profile}": ("fio", {"profile": profile})
        for profile in Catalog().find("fio").options["profile"].choices
        if profile != "4k-q32t1"
    },
    "fio-ram": ("fio", {"storage": "ram"}),
    "fio-rate": ("fio", {"profile": "4k-q8t8", "rate": 100, "seconds": 2}),
    "sqlite-wal": ("sqlite", {"journal": "wal", "synchronous": "normal"}),
    "rocksdb-threads": ("rocksdb", {"benchmarks": ["fillrandom", "readrandom"], "threads": 3}),
    "stockfish-threads": ("stockfish", {"depth": 3, "threads": 2}),
    "fio-web-rate": ("fio", {"profile": "web-server", "rate": 500, "seconds": 3}),
    "server-rate": ("server", {"rate": 200, "workers": 2, "seconds": 3}),
    "compile-copies": ("compile", {"copies": 2, "threads": 3}),
    "java-threads": ("java", {"threads": 7}),
    "browser-workers": ("browser", {"workers": 3, "sandbox": False}),
    "pts-threads": ("pts", PTS | {"threads": 7}),
    "command-text": (
        "command",
        {
            "prepare": f"cat >text <<'END'\n{TEXT}\nEND",
            "run": "wc -c <text",
            "pattern": r"^(\d+)$",
            "unit": "bytes",
            "better": "lower",
        },
    ),
}
REFUSED = {
    "fio-no-space": ("fio", {"file_mib": 10**9}, "Lower file_mib, or point"),
    "fio-no-memory": ("fio", {"file_mib": 10**9, "storage": "ram"}, "MiB of memory available"),
    "fio-too-fast": ("fio", {"rate": 10**9}, "IOPS asked for. Lower `rate`"),
    "sqlite-no-space": ("sqlite", {"inserts": 10**13}, "Lower inserts"),
    "rocksdb-no-space": ("rocksdb", {"keys": 10**13}, "Lower keys"),
    "stockfish-no-memory": ("stockfish", {"hash_mib": 10**9}, "Lower hash_mib"),
    "compress-no-memory": ("compress", {"threads": 10**8}, "Lower threads"),
    "server-too-fast": ("server", {"rate": 10**9}, "asked for. Lower rate"),
    "compile-no-space": ("compile", {"copies": 10**9}, "Lower copies"),
    "java-no-memory": ("java", {"heap_mib": 10**9}, "Lower heap_mib"),
    "java-no-jar": ("java", {"jar": "/opt/my dacapo.jar"}, "has no file /opt/my dacapo.jar"),
    "browser-no-memory": ("browser", {"workers": 10**9}, "Lower workers"),
    "pts-no-space": ("pts", PTS | {"space_mib": 10**9}, "Lower space_mib"),
    "pts-absent": ("pts", PTS | {"profile": "local/menu"}, f"which has: {PTS_PROFILE}"),
    "pts-no-name": ("pts", PTS | {"profile": "../menu"}, "give profile as REPOSITORY/NAME-VERSION"),
    "pts-no-choice": ("pts", PTS | {"choices": {"size": "3"}}, "set size to one of: 2; 1; broken"),
    "pts-no-option": ("pts", PTS | {"choices": {"size": "1", "sise": "2"}}, "has no option sise"),
    "pts-direction": ("pts", PTS | {"better": "lower"}, "The profile gave: 'Points', higher is better"),
    "pts-broken": ("pts", PTS | {"choices": {"size": "broken"}}, "non-zero exit status"),
}


@dataclass
class Swept:
    folder: SweepFolder
    changed_roles: set[str]
    installed: dict[Path, int]
    """When the package list and each of our programs last changed."""

    def output(self, workload):
        (boot,) = self.folder.read_journal("debian").boots
        return self.folder.output_file(boot, workload).read_text()

    def __getitem__(self, workload):
        (boot,) = self.folder.read_journal("debian").boots
        return boot.workloads[workload]


def sweep(project, roles, uses):
    workloads = [
        {role: options | {"name": name}} for name, (role, options, *_) in uses.items() if role in roles
    ]
    project.experiment(size="quick", configs={"default": {}}, workloads=workloads)
    process = project.start("bootmatrix.lab.matrix", "-e", "experiment=trial.yml", program=ANSIBLE_PLAYBOOK)
    output = "".join(process.communicate(timeout=3600))
    assert (project.folder / "results").exists(), output
    assert project.journal("debian"), output
    changed = re.findall(r"^TASK \[bootmatrix\.lab\.workload_(\w+) : .*\nchanged:", output, re.M)
    host = project.trees["debian"]
    files = [host.system / "var/lib/dpkg/status", *(host.root / "var/lib/bootmatrix/bin").glob("[!.]*")]
    return Swept(project.sweep, set(changed), {file: file.stat().st_mtime_ns for file in files})


def kernel_offers_ciphers():
    try:
        with socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET) as interface:
            interface.bind(("skcipher", "xts(aes)"))
    except OSError:
        return False
    return True


@pytest.fixture(scope="module")
def roles(pytestconfig):
    words = re.findall(r"\w+", pytestconfig.option.keyword)
    named = [role for role in ROLES if any(word in role for word in set(words) - {"and", "or"})]
    return ROLES if "not" in words or not named else named


@pytest.fixture(scope="module")
def first(chroot_project, roles):
    return sweep(chroot_project, roles, {role: (role, NEEDED.get(role, {})) for role in ROLES})


@pytest.fixture(scope="module")
def second(chroot_project, roles, first):
    """Installs every role again, and tries more options."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        uses = VARIANTS | REFUSED
        uses["server-port-taken"] = ("server", {"server_port": taken.getsockname()[1]})
        uses["ciphers"] = ("cryptsetup", {"algorithms": ["aes-xts-512", "aes-xts-256"]})
        uses["command"] = ("command", NEEDED["command"])
        used = {role for role, *_ in uses.values()}
        return sweep(chroot_project, roles, uses | {role: (role, {}) for role in ROLES if role not in used})


def assert_declared_metrics(swept, name):
    record = swept[name]
    assert (record.outcome, record.cause) == ("ok", "")
    declared = swept.folder.read_manifest().metrics[name]
    given = {*record.samples, *record.costs}
    assert given <= set(declared)
    assert set(declared) - given <= NOT_ON_EVERY_MACHINE
    assert all(len(values) == 1 and values[0] > 0 for values in record.samples.values())
    assert sum(metric.primary for metric in declared.values()) == 1


@pytest.mark.parametrize("role", ROLES)
def test_each_role_installs_and_yields_its_metrics(first, role):
    assert_declared_metrics(first, role)
    assert role in first.changed_roles
    assert first[role].tool_version


def test_a_second_install_changes_nothing(first, second):
    assert second.changed_roles == set()
    assert second.installed == first.installed


@pytest.mark.parametrize("name", VARIANTS)
def test_other_options_yield_their_metrics(second, name):
    assert_declared_metrics(second, name)


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_host_cannot_do_fails_with_a_remedy(second, name):
    assert (second[name].outcome, second[name].samples) == ("failed", {})
    assert REFUSED[name][2] in second[name].cause


@pytest.mark.parametrize(
    ("name", "size"), [("fio-4k-q32t16", 2**12), ("fio-seq128k-q32t1", 2**17), ("fio-seq1m-q8t1", 2**20)]
)
@pytest.mark.parametrize("direction", ["read", "write"])
def test_a_profile_has_the_block_size_of_its_name(second, name, size, direction):
    (throughput,), (iops,) = (second[name].samples[f"{direction}_{key}"] for key in ("throughput", "iops"))
    assert throughput * 1e6 / iops == pytest.approx(size, rel=0.001)


def test_a_fixed_rate_is_of_all_threads_together(second):
    assert second["fio-rate"].samples["read_iops"] == [pytest.approx(100, rel=0.1)]
    assert second["fio-web-rate"].samples["read_iops"] == [pytest.approx(500, rel=0.15)]
    assert second["server-rate"].samples["requests"] == [pytest.approx(200, rel=0.05)]


def test_a_users_text_reaches_the_command_as_it_is(second):
    assert second["command-text"].samples["value"] == [len(TEXT) + 1]


def test_a_server_that_is_not_ours_is_never_measured(second):
    assert "Choose another `server_port`" in second["server-port-taken"].cause


def test_ciphers_are_measured_or_the_kernel_is_named_as_the_cause(second):
    if kernel_offers_ciphers():
        assert_declared_metrics(second, "ciphers")
    else:
        assert "CONFIG_CRYPTO_USER_API_SKCIPHER" in second["ciphers"].cause


def test_compile_records_the_pinned_source(first):
    assert "lua-source.tar.gz 9fbf5e28ef86" in first["compile"].tool_version


def test_java_is_told_the_threads(second):
    assert "7 processors detected" in second.output("java-threads")


def test_pts_runs_the_chosen_entry_with_the_threads(second):
    assert second["pts-threads"].samples == {"result": [107]}
    assert second.folder.read_manifest().metrics["pts-threads"]["result"].unit == "Points"


def test_pts_leaves_the_hosts_own_files_alone(chroot_project, second):
    system = chroot_project.trees["debian"].system
    assert sorted(path.name for path in (system / PTS_HOME).iterdir()) == ["installed-tests", "test-profiles"]
    assert not (system / PTS_HOME / "installed-tests" / PTS_PROFILE / "ran").exists()
    assert [
        path for folder in ("etc", "var/cache", "var/log") for path in system.glob(f"{folder}/phoronix*")
    ] == []


def test_no_file_or_service_is_left(chroot_project, second):
    host = chroot_project.trees["debian"]
    assert list((host.root / "var/lib/bootmatrix/work").iterdir()) == []
    assert list(host.system.glob("etc/systemd/system/*.wants/nginx*")) == []
    assert list(host.system.glob("etc/rc[2-5].d/S*nginx")) == []
    assert not (host.system / "run/nginx.pid").exists()
    assert not (host.system / "usr/sbin/policy-rc.d").exists()
