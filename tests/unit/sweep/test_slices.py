import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.tree_lab import ended_owner

from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources, load_sweeps
from bootmatrix.results.status import read_status
from bootmatrix.sweep.proposal import EmptySliceError
from bootmatrix.sweep.start import finish, start
from bootmatrix.util.errors import BootmatrixError, InputError

CONFIGS = "{default: {}, off: {cmdline: mitigations=off}}"


@pytest.fixture
def pair(lab):
    lab.add("one")
    lab.add("two")
    lab.experiment(CONFIGS)
    return lab


def sweep_slice(lab, host, results="results", **order):
    lab.limit = host
    lab.sweep(sweep_id="night", results=results, **order)
    return lab.folder / results


def copied_together(lab, *folders):
    for folder in folders:
        shutil.copytree(folder, lab.folder / "together", dirs_exist_ok=True)
    return lab.folder / "together"


def test_slices_are_one_sweep_however_they_are_brought_together(pair):
    first, second = sweep_slice(pair, "one", "a"), sweep_slice(pair, "two", "b")
    together = copied_together(pair, first, second)
    for folder in (first, second):
        shutil.copytree(folder / "trial/night", pair.folder / "beside" / folder.name)
    began = SweepFolder(first / "trial/night").read_manifest().started
    for sources in ([second, first], [together], [pair.folder / "beside"], [first, together, second]):
        for dataset in (load_sources(sources), *load_sweeps(sources)):
            [sweep] = dataset.sweeps
            assert (list(sweep.hosts), len(sweep.boots), dataset.warnings) == (["one", "two"], 4, [])
            assert dataset.samples.select("sweep", "time").unique().rows() == [("night", began)]
            assert dataset.samples.height == 8


def test_of_two_copies_of_a_slice_the_fuller_counts(pair):
    full = sweep_slice(pair, "one")
    early = copied_together(pair, full)
    SweepFolder(early / "trial/night").journal_file("one").write_text("")
    assert [len(load_sources(order).sweeps[0].boots) for order in ([early, full], [full, early])] == [2, 2]


def test_a_host_recorded_by_two_slices_is_an_error(pair):
    first, second = sweep_slice(pair, "one", "a"), sweep_slice(pair, "one,two", "b")
    for sources in ([first, second], [copied_together(pair, first, second)]):
        with pytest.raises(InputError, match="one is recorded by two slices of the sweep night"):
            load_sources(sources)
    [status] = read_status(pair.folder / "together", None).sweeps
    assert (status.state, "two slices" in status.problems[0]) == ("unreadable", True)
    with pytest.raises(InputError, match="exists, and already records one"):
        sweep_slice(pair, "one,two", "a")


@pytest.mark.parametrize(
    ("change", "subject"),
    [
        ({"configs": "{default: {}, off: {cmdline: nopti}}"}, "the config off"),
        ({"configs": "{default: {}}"}, "`configs`"),
        ({"rounds": 2}, "`rounds`"),
        ({"workloads": "[other]"}, "`workloads`"),
    ],
)
def test_slices_of_differing_experiments_are_an_error(pair, change, subject):
    first = sweep_slice(pair, "one", "a")
    pair.experiment(**{"configs": CONFIGS} | change)
    pair.limit, files = "two", sorted(first.rglob("*"))
    with pytest.raises(InputError, match=f"differ in {subject}"):
        pair.start(sweep_id="night", results="a")
    assert (sorted(first.rglob("*")), pair.trees["two"]["scripts"]) == (files, 0)
    pair.start(sweep_id="night", results="b")
    with pytest.raises(InputError, match=f"differ in {subject}"):
        load_sources([first, pair.folder / "b"])


def test_of_two_starts_that_were_planned_at_once_for_one_host_the_later_withdraws(pair):
    proposal = pair.propose(sweep_id="night")
    started = start(proposal, pair.owner)
    with pytest.raises(InputError, match="recorded by two slices"):
        start(proposal, pair.owner)
    assert [each.manifest.slice for each in started.folder.read_slices()] == started.slices


def test_slices_that_start_at_once_with_one_process_id_all_join(lab):
    lab.experiment()
    proposals = []
    for number in range(12):
        lab.list(f"host{number:02}")
        lab.limit = f"host{number:02}"
        proposals.append(lab.propose(sweep_id="night"))
    with ThreadPoolExecutor(len(proposals)) as pool:
        started = list(pool.map(lambda proposal: start(proposal, lab.owner), proposals))
    assert list(started[0].folder.read_manifest().plan.hosts) == lab.groups["lab"]
    assert len(started[0].folder.runs()) == 12


def test_a_slice_that_ends_leaves_the_others_in_its_folder_running(pair):
    pair.limit = "two"
    [assignment] = pair.start(sweep_id="night")
    running = pair.started
    sweep_slice(pair, "one")
    assert sweep_gaps(pair.results, pair.started.slices) == []
    pair.sweep(sweep_id="night", resume=True)
    pair.limit = ""
    with pytest.raises(BootmatrixError, match="is still being run"):
        pair.start(sweep_id="night", resume=True)
    pair.take_through(assignment)
    finish(running.folder, running.work)
    assert (sweep_gaps(pair.results), list(pair.results.path.glob(".*"))) == ([], [])


def test_status_tells_a_dead_slices_host_from_a_running_ones(pair):
    for host, owner in (("one", ended_owner()), ("two", pair.owner)):
        pair.limit = host
        [assignment] = pair.start(owner, sweep_id="night")
        pair.results.write_host(assignment.record.model_copy(update={"away": True}))
    status = read_status(pair.folder / "results", None)
    assert ([each.host for each in status.not_home], status.sweeps[0].state) == (["one"], "running")


def test_one_controller_resumes_all_slices(pair):
    for host in ("one", "two"):
        pair.limit = host
        pair.start(ended_owner(), sweep_id="night", results=host)
    together = copied_together(pair, pair.folder / "one", pair.folder / "two")
    sweep_slice(pair, "", together.name, resume=True)
    assert (sweep_gaps(pair.results), list(pair.results.path.glob(".*"))) == ([], [])
    assert len(pair.journal("one") + pair.journal("two")) == 4


def test_each_slice_adds_the_configs_of_its_own_surveys(pair):
    immune = {
        "sys/devices/system/cpu/vulnerabilities/meltdown": "Not affected\n",
        "proc/cpuinfo": "flags\t: fpu\n",
    }
    pair.trees["one"].write(immune)
    pair.experiment("{}", more="attribute: true")
    assignments = []
    for host in ("one", "two"):
        pair.limit = host
        assignments += pair.start(sweep_id="night")
    for assignment in assignments:
        pair.prepare(assignment)
    first, second = map(pair.results.manifest_of, ("one", "two"))
    whole = pair.results.read_manifest()
    assert set(second.configs) - set(first.configs) == {"meltdown-off"}
    assert (whole.configs, whole.experiment) == (second.configs, second.experiment)
    assert whole.plan.hosts == first.plan.hosts | second.plan.hosts


def test_slices_agree_on_a_seed_that_the_experiment_leaves_open(pair):
    file = pair.folder / "trial.yml"
    file.write_text(file.read_text().replace("seed: 1\n", ""))
    first, again, other = (pair.propose(sweep_id=name).plan.seed for name in ("a", "a", "b"))
    assert first == again != other


def test_a_slice_need_not_supply_what_only_another_boots_nor_keep_files_in_the_same_place(pair):
    pair.experiment("{default: {}, off: {cmdline: mitigations=off, only: two}}")
    first, second = sweep_slice(pair, "one", "a"), sweep_slice(pair, "two", "b")
    for folder in (first, second):
        sweep = SweepFolder(folder / "trial/night")
        manifest = sweep.read_manifest()
        configs = manifest.experiment["configs"]
        configs["default"]["kernel"] = {"files": [{"given": "k", "path": f"{folder}/k", "sha256": "0"}]}
        if folder is first:
            configs["off"]["cmdline"] = ""
        sweep.write_manifest(manifest)
    [sweep] = load_sources([first, second]).sweeps
    assert sweep.manifest.experiment["configs"]["off"]["cmdline"] == "mitigations=off"


@pytest.mark.parametrize(
    ("lab_hosts", "pattern", "limit"),
    [([], "lab", ""), (["one"], "absent", ""), (["one"], "mixed", ""), (["one", "two"], "one", "two")],
)
def test_only_a_sweep_with_an_id_can_be_an_empty_slice(pair, lab_hosts, pattern, limit):
    pair.list("web", group="mixed")
    pair.groups["lab"], pair.limit = lab_hosts, limit
    pair.experiment(more=f"hosts: {pattern}")
    with pytest.raises(EmptySliceError):
        pair.propose(sweep_id="night")
    with pytest.raises(InputError) as refusal:
        pair.propose()
    assert refusal.type is not EmptySliceError


def test_a_slice_is_refused_a_named_host_outside_the_lab_and_a_sweep_that_has_no_slices(pair):
    pair.limit = "one"
    pair.sweep()
    pair.limit = "two"
    with pytest.raises(InputError, match=r"exists\. Resume it"):
        pair.propose(sweep_id=pair.results.path.name)
    pair.list("web", group="servers")
    pair.limit = "web"
    with pytest.raises(InputError, match="'web' is outside the group lab"):
        pair.propose(sweep_id="night")
