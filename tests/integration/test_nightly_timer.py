"""playbooks/nightly.yml, with its files in a test's folder. No unit is installed or started."""

import re
import shlex
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from support.nights import Controller
from support.playbooks import ansible_playbook, variables_in
from support.webhook import KEY, webhook

AWKWARD = "a 'b' \"c\" $HOME 50%n `d`;é"
TOKEN = f"s3cret \\ {AWKWARD}"


def install(lab, *options, **other):
    now = datetime.now(UTC).astimezone()
    variables = {
        "nightly_start_timer": False,
        "nightly_unit_folder": str(lab.folder / "units"),
        "nightly_environment_folder": str(lab.folder / "secrets"),
        "nightly_experiment": "trial.yml",
        "nightly_results": AWKWARD,
        "nightly_start": f"{now:%H}:05",
        "nightly_deadline": f"{now + timedelta(hours=9):%H}:00",
        "nightly_environment": lab.variables | {"no_proxy": "127.0.0.1"},
    }
    (lab.folder / "units").mkdir(exist_ok=True)
    return ansible_playbook(
        "bootmatrix.lab.nightly",
        lab.folder,
        variables | other,
        *("--inventory=hosts.json", *options),
        environment={"BOOTMATRIX_WEBHOOK_URL": lab.inbox.url, "INFLUX_TOKEN": TOKEN},
    )


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with webhook() as inbox:
        lab = Controller(tmp_path_factory.mktemp("controller"), inbox)
        lab.installed = install(lab, "-vvv", "--diff")
        assert lab.installed.returncode == 0, lab.installed.stdout[-3000:]
        yield lab


def service_of(lab):
    return dict(
        re.findall(r"^(\w+)=(.*)$", (lab.folder / "units/bootmatrix-nightly.service").read_text(), re.M)
    )


def test_systemd_accepts_the_units(lab):
    assert shutil.which("systemd-analyze"), "install the package systemd"
    units = sorted((lab.folder / "units").iterdir())
    assert [unit.suffix for unit in units] == [".service", ".timer"]
    verified = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert verified.returncode == 0
    # A setting that it cannot read is only a warning.
    assert "bootmatrix-nightly" not in verified.stdout + verified.stderr


def test_the_secrets_are_in_one_private_file_and_nowhere_else(lab):
    file = lab.folder / "secrets/bootmatrix-nightly.env"
    assert service_of(lab)["EnvironmentFile"] == str(file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert variables_in(file)["INFLUX_TOKEN"] == TOKEN
    others = [*(lab.folder / "units").iterdir(), file.with_suffix(".cron")]
    assert not re.search(f"{KEY}|s3cret", lab.installed.stdout + "".join(one.read_text() for one in others))


def test_the_units_command_ends_with_a_message_at_the_webhook(lab):
    service = service_of(lab)
    command = [word.replace("%%", "%").replace("$$", "$") for word in shlex.split(service["ExecStart"])]
    environment = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"} | variables_in(service["EnvironmentFile"])
    night = subprocess.run(command, cwd=service["WorkingDirectory"], env=environment, capture_output=True)
    assert night.returncode == 0, night
    assert lab.inbox.messages.pop().startswith("bootmatrix `trial`: 2 of 2 boots ok on 1 host")
    assert list((lab.folder / AWKWARD).glob("trial/*/report.html"))


def test_the_cron_line_does_the_same(lab):
    *when, command = (lab.folder / "secrets/bootmatrix-nightly.cron").read_text().strip().split(" ", 5)
    assert when[0] == "5"
    assert " ".join(when) + " cd " in lab.installed.stdout.rpartition("TASK [")[2]
    assert not re.search(r"(?<!\\)%", command)
    before = set((lab.folder / AWKWARD).glob("trial/*/report.html"))
    night = subprocess.run(["sh", "-c", command.replace("\\%", "%")], env={"PATH": "/usr/bin:/bin"}, cwd="/")
    assert night.returncode == 0
    assert "2 of 2 boots ok" in lab.inbox.messages.pop()
    assert set((lab.folder / AWKWARD).glob("trial/*/report.html")) > before


def test_a_second_run_changes_nothing(lab):
    timer = (lab.folder / "units/bootmatrix-nightly.timer").read_text()
    times = {
        "nightly_start": re.search(r"^OnCalendar=\S+ (.*)$", timer, re.M)[1],
        "nightly_deadline": re.search(r"--deadline=([\d:]+)", service_of(lab)["ExecStart"])[1],
    }
    assert re.search(r"changed=0 .* failed=0", install(lab, **times).stdout)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"nightly_start": 1320}, "nightly_start is not a time such as"),
        ({"nightly_start": "06:45", "nightly_deadline": "07:00"}, "fit between nightly_start and"),
        ({"nightly_webhook_url": f"chat/{KEY}"}, "not an http or https address"),
        ({"nightly_limit": "one\ntwo"}, "holds a line break"),
        ({"nightly_experiment": "tiral.yml"}, "no experiment 'tiral.yml'"),
    ],
)
def test_a_mistake_shows_before_any_unit_is_written(lab, variables, cause):
    refused = install(lab, nightly_name="refused", **variables)
    assert refused.returncode == 2
    assert cause in refused.stdout.rpartition("TASK [")[2]
    assert KEY not in refused.stdout
    assert not list((lab.folder / "units").glob("refused.*"))
