"""More rounds, more configs and retries, on simulated hosts."""

import json
import shutil
from pathlib import Path

import pytest
from support.cli import bootmatrix

from bootmatrix.analysis.compare import compare
from bootmatrix.host.claims import take_claim
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.results.status import read_status
from bootmatrix.sweep import holding, start
from bootmatrix.sweep.plan_text import plan_text
from bootmatrix.sweep.preparation import send_home
from bootmatrix.util.errors import InputError

TWO = "{default: {}, 'off': {cmdline: mitigations=off}}"
THREE = TWO[:-1] + ", pinned: {cmdline: isolcpus=1}}"


def rounds(boots):
    found = {}
    for boot in boots:
        found.setdefault(boot.round, set()).add(boot.config)
    return found


def added(lab, host="one", **order):
    proposal = lab.propose(resume=True, **order)
    return rounds(proposal.plan.hosts[host].boots[number - 1] for number in proposal.pending(host))


def files(lab):
    return {file: file.read_bytes() for file in lab.results.path.rglob("*") if file.is_file()}


def recorded(lab, host="one", faults=None, **order):
    """Puts a whole sweep on record from the one real boot that it takes, which is far quicker."""
    [assignment] = [each for each in lab.start(**order) if each.record.host == host]
    lab.prepare(assignment)
    lab.boot(assignment)
    [*_, real] = lab.journal(host)
    for number in [real.number, *assignment.pending]:
        planned = assignment.plan.boots[number - 1]
        boot = real.model_copy(update={"number": number, **planned.model_dump()}, deep=True)
        fault = (faults or {}).get((boot.config, boot.round))
        if fault in boot.workloads:
            boot.workloads[fault].outcome = "failed"
        elif fault:
            boot.outcome, boot.cause = fault, "a fault"
        lab.results.append_boot(boot)
    assignment.pending = []

    send_home(assignment, lab.host(host))
    start.finish(lab.results, lab.started.work)
    journal = lab.results.journal_file(host)
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join({json.loads(line)["number"]: line for line in lines}.values()))


def test_more_rounds_and_a_config_go_in_new_rounds_and_only_add_to_the_record(lab):
    tree = lab.add()
    lab.experiment(TWO)
    lab.sweep()
    before = files(lab)
    lab.experiment(THREE, rounds=2)
    assert "5 boots on 1 host" in plan_text(lab.propose(resume=True))
    assert files(lab) == before
    lab.sweep(resume=True)
    assert rounds(lab.journal()) == {
        1: {"default", "off"},
        2: {"default", "off", "pinned"},
        3: {"default", "pinned"},
    }
    now = files(lab)
    assert all(now[file].startswith(text) for file, text in before.items() if file.name != "host.json")
    assert (sweep_gaps(lab.results), tree.is_home, tree.is_claimed) == ([], True, False)
    results = compare(load_sources([lab.results.path])).comparisons
    assert {(one.config, one.ratio, one.boots) for one in results if one.primary} == {
        ("off", 2, 2),
        ("pinned", 1, 2),
    }
    assert "has every boot that is asked for" in plan_text(lab.propose(resume=True, retry=True))


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({}, {}),
        ({("off", 2): "rejected"}, {4: {"default", "off"}}),
        ({("default", 1): "failed"}, {4: {"default", "off", "pinned"}}),
        ({("off", 1): "spin", ("off", 3): "other"}, {4: {"default", "off"}}),
        (
            {("off", 1): "failed", ("off", 2): "spin", ("default", 2): "failed"},
            {4: {"default", "off", "pinned"}, 5: {"default", "off"}},
        ),
    ],
)
def test_a_retry_gives_each_config_the_rounds_that_it_lost(lab, faults, expected):
    lab.add()
    lab.experiment(THREE, rounds=3, workloads="[spin, other]")
    recorded(lab, faults=faults)
    assert (added(lab), added(lab, retry=True)) == ({}, expected)


def test_a_retry_revives_an_abandoned_config_and_the_failures_stay_on_record(lab):
    lab.add()
    lab.experiment(TWO, rounds=2)
    recorded(lab, faults={("off", 1): "failed", ("off", 2): "failed"})
    [status] = read_status(lab.folder / "results", None).sweeps
    assert (status.state, status.resume, "--resume --retry" in status.retry) == ("incomplete", "", True)
    lab.sweep(resume=True, retry=True)
    assert [outcome for name, outcome in lab.outcomes() if name == "off"] == ["failed"] * 2 + ["ok"] * 2
    [status] = read_status(lab.folder / "results", None).sweeps
    assert (sweep_gaps(lab.results), status.state, status.retry) == ([], "finished", "")
    analysis = compare(load_sources([lab.results.path]))
    assert [one.summary for one in analysis.failures] == ["off lost 2 of 4 boots"]
    assert analysis.comparisons[0].verdict == "inconclusive"
    assert any("made up for by a retry" in text for text in analysis.warnings)


def test_a_retry_that_fails_is_retried_and_does_not_count_as_a_round(lab):
    lab.add()
    lab.experiment(TWO)
    recorded(lab, faults={("off", 1): "rejected"})
    recorded(lab, faults={("off", 2): "rejected"}, resume=True, retry=True)
    assert sweep_gaps(lab.results) == ["one: off, rounds 1, 2: rejected: a fault"]
    assert list(added(lab, retry=True)) == [3]
    lab.experiment(TWO, rounds=2)
    assert (list(added(lab)), list(added(lab, retry=True))) == ([3], [3, 4])


def test_an_interrupted_extension_goes_on_and_is_not_planned_twice(lab):
    lab.add()
    lab.experiment(TWO)
    recorded(lab, faults={("off", 1): "rejected"})
    lab.experiment(TWO, rounds=2)
    [assignment] = lab.start(lab.owner.model_copy(update={"controller": "crashed"}), resume=True, retry=True)
    lab.prepare(assignment)
    lab.boot(assignment)
    lab.sweep(resume=True, retry=True)
    assert [boot.number for boot in lab.journal()] == [1, 2, 3, 4, 5, 6]
    assert (sweep_gaps(lab.results), lab.results.extension_file("one", 2).exists()) == ([], False)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"configs": THREE, "rounds": 1}, "`rounds` is 1, but the sweep .* has 2"),
        ({"configs": TWO}, "the experiment lacks pinned"),
        ({"configs": THREE.replace("cpus=1", "cpus=2")}, r'\+ configs.pinned.cmdline: "isolcpus=2"'),
        ({"configs": "{first: {}, " + THREE[1:]}, r'\+ baseline: "first"'),
        ({"workloads": "[spin, other]"}, "can only raise `rounds` and add configs"),
    ],
)
def test_any_other_change_is_refused(lab, changes, said):
    lab.add()
    lab.experiment(TWO)
    recorded(lab)
    lab.experiment(THREE, rounds=2)
    recorded(lab, resume=True)
    before = files(lab)
    lab.experiment(**{"configs": THREE, "rounds": 3} | changes)
    with pytest.raises(InputError, match=said):
        lab.start(resume=True)
    assert files(lab) == before


def test_a_retry_needs_a_resume(lab):
    with pytest.raises(InputError, match="Give --resume too"):
        lab.propose(retry=True)


def edit(file, change):
    record = json.loads(file.read_text())
    change(record)
    file.write_text(json.dumps(record))


@pytest.mark.parametrize(
    ("then", "said"),
    [
        ({"kernel": "5.10.0"}, "kernel: was 5.10.0, is "),
        ({"microcode": ["0x1"]}, "microcode: was 0x1, is "),
        ({"cmdline": "root=/dev/sda2 nosmt"}, "kernel arguments: was "),
    ],
)
def test_a_host_whose_system_has_changed_is_not_extended(lab, then, said):
    tree = lab.add()
    lab.experiment()
    lab.sweep()
    edit(lab.results.host_folder("one") / "host.json", lambda record: record["home"].update(then))
    before = files(lab)
    lab.experiment(rounds=2)
    [assignment] = lab.start(resume=True)
    lab.take_through(assignment)
    assignment.save()
    [refusal] = start.not_extended(lab.started.work, ["one"])
    start.finish(lab.results, lab.started.work)
    assert said in refusal
    assert (files(lab), len(tree.test_boots), tree.is_claimed) == (before, 1, False)


def test_a_host_that_is_down_keeps_its_finished_record(lab):
    tree = lab.add()
    lab.experiment()
    lab.sweep()
    before = files(lab)
    tree.set(down="No route to host")
    lab.experiment(rounds=2)
    lab.sweep(resume=True)
    assert files(lab) == before


def as_format_1(lab):
    def manifest(record):
        del record["digests"], record["plan"]["hosts"]["one"]["extensions"]

    def host(record):
        del record["machine"], record["hooks"], record["extended_from"]

    edit(lab.results.path / "manifest.json", manifest)
    edit(lab.results.host_folder("one") / "host.json", host)


@pytest.mark.parametrize(
    ("is_old", "version", "is_extended"),
    [
        (False, "fio 3.39, probe 0123456789ab", True),
        (False, "fio 3.39, probe ba9876543210", False),
        (True, "fio 3.39, probe ba9876543210", True),
        (True, "fio 3.40, probe 0123456789ab", False),
    ],
)
def test_the_tools_must_be_the_same_but_for_an_earlier_releases_own(lab, is_old, version, is_extended):
    lab.add()
    lab.experiment()
    [assignment] = lab.start()
    assignment.note_tool("spin", "fio 3.39, probe 0123456789ab")
    lab.take_through(assignment)
    start.finish(lab.results, lab.started.work)
    if is_old:
        as_format_1(lab)
    lab.experiment(rounds=2)
    [assignment] = lab.start(resume=True)
    assignment.note_tool("spin", version)
    lab.take_through(assignment)
    assert (len(lab.journal()), "spin: was fio 3.39" in assignment.record.problem) == (
        1 + is_extended,
        not is_extended,
    )


def test_the_stored_sweep_of_the_first_format_takes_more_rounds(lab):
    [stored] = (Path(__file__).parents[2] / "fixtures/format-1").iterdir()
    shutil.copytree(stored, lab.folder / "results/demo" / stored.name)
    lab.list("skylake", size="quick")
    lab.list("zen", size="quick")
    lab.groups["intel"] = ["skylake"]
    (lab.folder / "trial.yml").write_text(
        (stored / "experiment.yml").read_text().replace("rounds: 3", "rounds: 4")
    )
    assert (added(lab, "skylake"), added(lab, "zen")) == (
        {4: {"default", "off", "nopti"}},
        {4: {"default", "off"}},
    )


def test_slices_are_extended_each_in_its_own_time(lab):
    lab.experiment(TWO)
    for lab.limit in ("one", "two"):
        lab.add(lab.limit)
        recorded(lab, lab.limit, sweep_id="june")
    lab.experiment(THREE)
    recorded(lab, "two", resume=True)
    assert load_sources([lab.results.path]).configs == ["default", "off", "pinned"]
    lab.limit = "one"
    lab.experiment(THREE.replace("cpus=1", "cpus=2"))
    with pytest.raises(InputError, match=r"configs\.pinned\.cmdline"):
        lab.propose(resume=True)
    lab.limit = ""
    lab.experiment(THREE)
    assert (added(lab, "one"), added(lab, "two")) == ({2: {"default", "pinned"}}, {})


def test_a_new_preset_is_resolved_on_the_host_and_one_for_other_hosts_adds_nothing(lab):
    lab.add()
    lab.list("far", group="others")
    lab.experiment()
    lab.sweep()
    lab.experiment("{default: {}, elsewhere: {only: others}}")
    assert added(lab) == {}
    lab.experiment("{default: {}, elsewhere: {only: others}, bare: {preset: 'off'}}")
    lab.sweep(resume=True)
    assert (lab.by_config()["bare"].requested.cmdline, added(lab)) == ("mitigations=off", {})


def test_workloads_that_were_precise_enough_run_in_every_added_round(lab):
    lab.add()
    lab.experiment(TWO, rounds=2, more="precision: 1%\nmax_rounds: 4\n")
    lab.sweep()
    assert lab.results.read_host("one").settled == {"spin": 2}
    lab.experiment(TWO, rounds=4, more="precision: 1%\nmax_rounds: 6\n")
    lab.sweep(resume=True)
    assert [boot.round for boot in lab.journal() if boot.workloads["spin"].samples] == [
        1,
        1,
        2,
        2,
        5,
        5,
        6,
        6,
    ]
    assert (sweep_gaps(lab.results), added(lab)) == ([], {})


def test_a_config_with_a_slow_change_gets_its_own_boots_of_the_baseline(lab):
    lab.add()
    lab.experiment(TWO, rounds=2)
    recorded(lab)
    lab.experiment(TWO[:-1] + ", old: {bios: {attributes: {Turbo: Disabled}}}}", rounds=2)
    boots = lab.propose(resume=True).plan.hosts["one"].boots[4:]
    assert [(each.config, each.round) for each in boots] == [
        ("default", 3),
        ("default", 4),
        ("old", 3),
        ("old", 4),
    ]


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("{")])
def test_a_lost_extension_is_named_and_never_read_as_a_first_look(lab, damage):
    lab.add()
    lab.experiment()
    lab.sweep()
    lab.experiment(rounds=2)
    lab.sweep(resume=True)
    damage(lab.results.extension_file("one", 1))
    with pytest.raises(InputError, match=r"extension-1\.json"):
        load_sources([lab.results.path])


@pytest.mark.parametrize("file", ["warm.yml", "files/warm.sh"])
def test_a_changed_hook_stops_a_resume_once_the_host_has_measured(lab, file):
    lab.add(hooks={"before_sweep": "warm.yml"})
    (lab.folder / "files").mkdir()
    (lab.folder / "files/warm.sh").write_text("true\n")
    (lab.folder / "warm.yml").write_text("- ansible.builtin.script: warm.sh --all\n")
    lab.experiment()
    recorded(lab, faults={("default", 1): "failed"})
    for is_measured in (False, True):
        with (lab.folder / file).open("a") as edited:
            edited.write("# More.\n")
        if is_measured:
            with pytest.raises(InputError, match=rf"{Path(file).name} \(before_sweep\) was edited"):
                lab.propose(resume=True)
        else:
            lab.sweep(resume=True, retry=True)


@pytest.mark.parametrize("has_claim", [True, False])
def test_after_a_restore_the_host_is_no_longer_listed_as_away(lab, has_claim):
    lab.add()
    lab.experiment(rounds=2)
    [assignment] = lab.start(results="far")
    lab.prepare(assignment)
    lab.boot(assignment)
    start.finish(lab.results, lab.started.work)
    if not has_claim:
        assignment.claim.results = ""
        take_claim(lab.host(), assignment.claim, lambda _: True)
    assert read_status(Path("far"), None).restore == "bootmatrix restore --limit one --results far"
    holding.restore(lab.host(), lab.owner, force=True, results="results" if has_claim else "far")
    assert read_status(Path("far"), None).not_home == []


def test_a_retry_makes_up_for_an_excluded_failure_and_for_an_excluded_retry(lab):
    def exclude(number):
        options = ("--host", "one", "--round", str(number), "--why", "a power cut")
        assert bootmatrix("exclude", lab.results.path, *options).status == 0

    lab.add()
    lab.experiment(TWO, rounds=3)
    recorded(lab, faults={("off", 1): "failed", ("off", 2): "failed"})
    exclude(1)
    assert list(added(lab, retry=True)) == [4, 5]
    recorded(lab, resume=True, retry=True)
    exclude(4)
    assert (sweep_gaps(lab.results), added(lab, retry=True)) == ([], {})
    exclude(5)
    assert (len(sweep_gaps(lab.results)), list(added(lab, retry=True))) == (1, [6])
