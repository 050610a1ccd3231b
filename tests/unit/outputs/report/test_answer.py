import pytest
from support.pages import parse, words, write_table
from support.sweeps import Config, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs.report.answer import answer
from bootmatrix.outputs.report.hosts import split_by_host
from bootmatrix.results.sources import load_sources


def answer_of(*sources):
    dataset = load_sources(sources)
    sentences = answer(split_by_host(compare(dataset))[0], dataset.configs)
    return [words(parse(f"<p>{sentence}</p>")) for sentence in sentences]


def quiet_sweep(folder, **settings):
    return write_sweep(folder, **{"boot_noise": 0.0002, "run_noise": 0.0002} | settings).path


def test_names_the_overall_change_and_the_largest(tmp_path):
    configs = {"default": Config(), "nosmt": Config("nosmt", {"postmark": 0.8**3})}
    overall, largest = answer_of(quiet_sweep(tmp_path, configs=configs))
    assert overall == "Against default, over 3 workloads, nosmt is 20% slower (-20% to -20%)."
    assert largest == "The largest clear change is in postmark, where nosmt is 49% slower (-49% to -49%)."


def test_many_configs_are_told_by_their_ends(tmp_path):
    configs = {"default": Config()} | {f"c{n}": Config(f"x={n}", 1 + n / 10) for n in (1, 3, -2, 2)}
    overall = answer_of(quiet_sweep(tmp_path, configs=configs))[0]
    assert "4 configs differ, from c3 at 30% faster (+30% to +30%) to c-2 at 20% slower" in overall


@pytest.mark.parametrize(
    ("noise", "clause"), [(0.0002, "nopti is equivalent, within 1%."), (0.1, "nopti is inconclusive (")]
)
def test_claims_no_change_that_the_verdict_does_not(tmp_path, noise, clause):
    configs = {"default": Config(), "nopti": Config("nopti")}
    overall, second = answer_of(quiet_sweep(tmp_path, configs=configs, boot_noise=noise))
    assert clause in overall
    assert second == "No single workload is clearly faster or slower."


def test_a_config_that_changes_nothing_gets_no_credit(tmp_path):
    configs = {"default": Config(), "idle": Config("retbleed=off"), "odd": Config("retbleed=off", 1.2)}
    (only,) = answer_of(quiet_sweep(tmp_path, hosts=("haswell",), configs=configs))
    assert "idle has no effect on this host" in only
    assert "odd measured 20% faster (+20% to +20%) although it changes nothing" in only


def test_a_config_whose_boots_were_all_rejected_is_mentioned(tmp_path):
    faults = {("skylake", "stuff", number): "rejected" for number in range(1, 6)}
    assert "stuff has no overall result" in answer_of(quiet_sweep(tmp_path, faults=faults))[0]


def test_a_lost_baseline_is_the_answer(tmp_path):
    faults = {("skylake", "default", number): "failed" for number in range(1, 6)}
    expected = "No result: the baseline, default, has no samples here."
    assert answer_of(quiet_sweep(tmp_path, faults=faults)) == [expected]


def test_one_boot_a_side_is_inconclusive(tmp_path):
    table = write_table(tmp_path / "t.csv", [("h", "on", 1, "redis", 100), ("h", "off", 1, "redis", 125)])
    expected = "Against on, in redis, off measured 25% faster, which is inconclusive without more boots."
    assert answer_of(table) == [expected]


def test_an_unpaired_comparison_says_so(tmp_path):
    first = quiet_sweep(tmp_path, sweep="a", configs={"default": Config()})
    second = quiet_sweep(tmp_path, sweep="b", configs={"off": Config("mitigations=off", 1.5)})
    assert "off is 50% faster (+50% to +50%, unpaired)" in answer_of(first, second)[0]
