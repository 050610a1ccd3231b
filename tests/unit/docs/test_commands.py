"""The manual's command lines parse, and those that need no host or server run on synthetic results."""

import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from support.attributed import write_attributed
from support.cli import bootmatrix, commands, parse
from support.disk_exports import crystal_8
from support.histories import night
from support.manual import CHECKOUT, PAGES, blocks, code_spans
from support.sweeps import write_sweep

from bootmatrix.cli.app import app

COMMANDS = dict(commands(typer.main.get_command(app)))
NEED_NO_HOST = {
    "advise",
    "changes",
    "check",
    "compare",
    "export",
    "init",
    "report",
    "state",
    "status",
    "workloads",
}
PASTED = "/sys/devices/system/cpu/vulnerabilities/meltdown:Mitigation: PTI\n"
PASTED_FILES = {
    "lscpu.txt": "Vulnerability Meltdown: Mitigation; PTI\n",
    "speculation-control.txt": "KVAShadowRequired : True\nKVAShadowWindowsSupportEnabled : True\n",
}


def calls(program):
    """The arguments of each call in a shell block, by its place. A synopsis has none."""
    found = {}
    for place, text in blocks("sh", "console").items():
        for line in text.replace("\\\n", "").splitlines():
            if not re.search(rf"\b{program} ", line) or re.search(r"\[-", line):
                continue
            words = shlex.split(line.removeprefix("$ "), comments=True)
            for _, group in itertools.groupby(words, lambda word: word in ("|", "&&", ">", "&")):
                call = list(itertools.dropwhile(re.compile(r"[A-Z_]+=").match, group))
                if call[:1] == [program]:
                    found[f"{place} {shlex.join(call[1:])}"] = call[1:]
    assert found
    return found


def each(found):
    return pytest.mark.parametrize("words", found.values(), ids=list(found))


CALLS = calls("bootmatrix")


# The options for completion act while they are parsed, so they are only looked up, as mentions are.
@each({place: words for place, words in CALLS.items() if not words[0].startswith("-")})
def test_a_command_line_parses(words):
    path, _ = parse(words)
    assert list(path) == words[: len(path)]


def test_the_commands_and_options_in_prose_and_synopses_exist():
    texts = [*(span for page in PAGES for span in code_spans(page)), *blocks("", "sh").values()]
    mentions = {found for text in texts for found in re.findall(r"^bootmatrix ([^#&|>\n]+)", text, re.M)}
    assert len(mentions) > len(CALLS)
    for mention in mentions:
        words = mention.partition(" -- ")[0].replace("[", "").replace("]", "").split()
        path = tuple(itertools.takewhile(re.compile("[a-z]").match, words))[: 2 if words[0] == "fleet" else 1]
        assert path in COMMANDS, mention
        known = {"--help", *(name for parameter in COMMANDS[path].params for name in parameter.opts)}
        assert {word for word in words if re.match(r"--?\w", word)} <= known, mention


def write_source(path, number, command):
    """Whatever an example reads, of the kind that its name suggests."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".txt":
        path.write_text(crystal_8(megabytes=40 + number, minute=number))
    elif path.suffix in (".csv", ".xml"):
        assert bootmatrix("export", write_sweep(Path("exported")).path, "--output", path).status == 0
    elif command == "advise":
        write_attributed(path, hosts=("skylake",), rounds=3)
    else:
        write_sweep(path, started=night(number), rounds=2, runs=1)


@each({place: words for place, words in CALLS.items() if words[0] in NEED_NO_HOST})
def test_a_command_that_needs_no_host_runs(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = [word.replace("~", str(tmp_path)) for word in words]
    _, given = parse(words)
    for number, source in enumerate(given.get("sources") or given.get("words", [])[:1]):
        write_source(Path(source), number, words[0])
    Path("experiments").mkdir()
    for text in blocks("yaml").values():
        if named := re.match(r"# (experiments/\S+)", text):
            Path(named[1]).write_text(text)
    for word in words:
        if word.endswith(".yml"):
            Path(word).parent.mkdir(exist_ok=True)
            shutil.copy(CHECKOUT / "experiments/demo.yml", word)
        elif word in PASTED_FILES:
            Path(word).write_text(PASTED_FILES[word])
        elif word == "gzip":
            shutil.copytree(CHECKOUT / "roles/workload_command", "roles/workload_gzip")

    finished = bootmatrix(*words, stdin=PASTED.encode())

    assert finished.status == 0, finished.stderr
    assert finished.stdout or finished.stderr or Path(given["output"]).stat().st_size


@each(calls("ansible-playbook"))
def test_a_playbook_exists(words):
    name = next(word for word in words if word.startswith("bootmatrix.lab.") or word.endswith(".yml"))
    assert (CHECKOUT / re.sub(r"^bootmatrix\.lab\.(\w+)", r"playbooks/\1.yml", name)).is_file()


@each(calls("make"))
def test_a_make_target_exists(words):
    assert f"\n{words[0]}:" in (CHECKOUT / "Makefile").read_text()
