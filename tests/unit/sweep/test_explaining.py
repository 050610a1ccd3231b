"""Runs under perf on a simulated host. The perf is a stand-in."""

from collections import Counter

import pytest
from support.perf import SAMPLES, install_perf
from support.tree_host import WORKLOAD

from bootmatrix.workloads.perf import MOST_BYTES, folded, read_counts

LOGGED = 'echo "${UNDER:-timed}" >>"$BOOTMATRIX_ROOT/runs"; echo speed 100'


@pytest.fixture
def perf(tree):
    install_perf(tree)


@pytest.fixture
def tree(lab):
    return lab.add()


@pytest.fixture
def sweep(lab, tree, monkeypatch):
    def run(script=LOGGED, **keys):
        monkeypatch.setattr("support.tree_lab.SPIN", script)
        lab.experiment("{default: {}}", more="explain: true", **keys)
        lab.sweep()
        [boot] = lab.journal()
        assert (boot.outcome, boot.recovery, boot.workloads["spin"].samples["speed"][0]) == ("ok", "", 100)
        assert tree.is_home
        return boot.workloads["spin"].perf

    return run


def runs(tree):
    return (tree.root / "runs").read_text().split()


def test_two_runs_follow_all_timed_ones_and_their_stacks_hold_only_names(perf, sweep, lab, tree):
    record = sweep(workloads="[spin, {spin: {name: again}}]")
    assert runs(tree) == ["timed"] * 6 + ["stat", "record"] * 2
    assert (record.cause, record.problems, record.sampled_event, record.samples) == ("", [], "cpu-clock", 1)
    assert record.events == {"context_switches": 7, "page_faults": 7, "syscalls": 7, "vm_exits": 0}
    assert record.unit_seconds == pytest.approx(1 / 100)
    assert (lab.results.path / record.stacks).read_text() == (
        "a:b c 12;[libc.so.6];std::map<int>::find (int) const;[unknown]_[k];srso_return_thunk_[k] 3000\n"
    )


def test_a_workload_that_lays_out_files_is_warmed_up_again(perf, sweep, tree):
    sweep(f"[ -e data ] || {{ : >data; sleep 2; }}; {LOGGED}")
    assert runs(tree) == ["timed"] * 4 + ["stat", "record"]


def test_the_counters_that_the_cpu_has_are_used(perf, sweep, tree):
    tree.write({"sys/bus/event_source/devices/cpu_core/type": "4", "refused": "iTLB-load-misses\n"})
    record = sweep()
    assert record.sampled_event == "cycles"
    assert [name for name in record.events if "miss" in name] == [
        "branch_misses",
        "cache_misses",
        "dtlb_load_misses",
    ]


def test_a_missing_tracepoint_costs_only_its_count(perf, sweep, tree):
    tree.write({"refused": "context-switches,page-faults,raw_syscalls:sys_enter\n"})
    record = sweep()
    assert (list(record.events), bool(record.stacks)) == (["context_switches", "page_faults"], True)
    assert "raw_syscalls:sys_enter" in record.problems[0]


def test_hidden_symbols_give_no_profile(perf, sweep, tree):
    tree.write({"samples": SAMPLES.replace("srso_return_thunk", "[unknown]")})
    record = sweep()
    assert (record.stacks, "kptr_restrict" in record.problems[0]) == ("", True)


def test_the_timed_results_stand_without_perf(sweep):
    assert "cannot install" in sweep().cause


def test_they_stand_if_the_workload_fails_under_perf(perf, sweep):
    assert (
        "under perf, run 1 ended with exit status 3"
        in sweep('[ -z "${UNDER:-}" ] || exit 3; echo speed 100').cause
    )


def test_they_stand_if_the_host_crashes_under_perf(perf, sweep, tree):
    tree.when(WORKLOAD, "power_cut", after=1)
    assert "under perf, the host rebooted" in sweep().cause


def test_the_plan_allows_for_the_runs(lab, tree):
    seconds = []
    for explain in (False, True):
        lab.experiment("{default: {}}", more=f"explain: {explain}")
        [plan] = lab.propose().plan.hosts.values()
        seconds.append(plan.pace.measuring_seconds)
    assert seconds[1] > seconds[0] + 10


def test_the_kinds_of_core_of_a_hybrid_cpu_are_added_up():
    lines = (
        "5,,cpu_core/cycles/,9,100.00,,\n2,,cpu_atom/cycles/,9,100.00,,\n<not supported>,,cache-misses,0,,\n"
    )
    lines += "3,,irq_vectors:local_timer_entry,9,100.00,,\n1,,irq:irq_handler_entry,9,100.00,,\n"
    assert read_counts(f"# started on Thu\n\n{lines}") == {"cycles": 7, "interrupts": 4}


@pytest.mark.parametrize("symbols", [50, 60_000])
def test_a_large_profile_fits_its_limit_and_loses_no_time(symbols):
    stacks = Counter({f"app;{'é' * 30};c{at};{'f' * 30}{at % symbols}": 1 + at % 7 for at in range(60_000)})
    text = folded(stacks)
    assert len(text.encode()) <= MOST_BYTES
    assert sum(int(line.rpartition(" ")[2]) for line in text.splitlines()) == stacks.total()
    assert ("[rare symbols]" in text) == (symbols > 50)
