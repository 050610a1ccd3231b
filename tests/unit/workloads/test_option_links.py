"""Metrics that depend on options."""

import pytest
from support.experiments import DESCRIPTION, DISK_OPTIONS, write_role

from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog


@pytest.mark.parametrize(
    ("name", "given", "primary"),
    [
        ("fio", {}, "read_iops"),
        ("fio", {"rate": 100}, "read_latency"),
        ("server", {}, "requests"),
        ("server", {"rate": 100}, "latency"),
        ("cryptsetup", {}, "aes_xts_512_encrypt"),
        ("cryptsetup", {"algorithms": ["pbkdf2-sha512"]}, "pbkdf2_sha512"),
        ("rocksdb", {"benchmarks": ["fillrandom", "readrandom"]}, "fillrandom"),
        ("command", {"run": "x"}, "time"),
        ("command", {"run": "x", "pattern": "(.)", "unit": "u", "better": "lower"}, "value"),
    ],
)
def test_exactly_one_metric_is_primary(name, given, primary):
    role = Catalog().find(name)
    metrics = role.description.metrics_for(role.options_for("full", given))
    assert [name for name, metric in metrics.items() if metric.primary] == [primary]


def test_a_list_that_chooses_metrics_cannot_be_empty():
    with pytest.raises(InputError, match="needs at least one item"):
        Catalog().find("cryptsetup").options_for("full", {"algorithms": []})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("run_time: true, primary_with: file", r":7: 'file' is not an option.*'files'"),
        ("run_time: true, only_if: {profile: [4k-q32t2]}", "not a choice of 'profile'.*4k-q32t1"),
        ("run_time: true, only_if: {label: [a]}", "Declare its `choices`"),
        ("pattern_option: files", "not a text option"),
        ("run_time: true, better_option: profile", "cannot be '1m-seq'"),
        ("run_time: true, pattern_option: label", "exactly one of"),
        ("run_time: true}\nrequires: {label: [lable]", "'lable' is not an option"),
        ("run_time: true}\nerrors:\n- {pattern: a, remdy: b", "unknown key.*'remedy'"),
    ],
)
def test_a_slip_in_a_role_is_named(tmp_path, keys, message):
    write_role(
        tmp_path, "workload_a", f"{DESCRIPTION}  more: {{unit: s, better: lower, {keys}}}\n", DISK_OPTIONS
    )
    with pytest.raises(InputError, match=message):
        Catalog([tmp_path]).find("a")
