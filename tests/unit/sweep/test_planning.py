import json
from collections import Counter

import pytest

from bootmatrix.experiment.file.config_search import find_config
from bootmatrix.experiment.planner import shuffled_boots
from bootmatrix.sweep.plan_text import plan_json, plan_text
from bootmatrix.util.errors import InputError

CONFIGS = ["a", "b", "c"]


def order(host="one", seed=1, rounds=5):
    return "".join(boot.config for boot in shuffled_boots(CONFIGS, rounds, host, seed))


def test_each_round_boots_each_config_once():
    boots = shuffled_boots(CONFIGS, 4, "one", 1)
    assert [boot.round for boot in boots] == [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]
    assert len({(boot.round, boot.config) for boot in boots}) == 12


def test_the_order_follows_from_the_seed_and_the_host_alone():
    assert order(rounds=9).startswith(order())
    assert len({order(), order(host="two"), order(seed=2)}) == 3


def test_every_order_of_a_round_is_as_likely():
    text = order(rounds=3000)
    counts = Counter(text[start : start + 3] for start in range(0, len(text), 3))
    assert len(counts) == 6
    assert all(420 < count < 580 for count in counts.values())


@pytest.fixture
def fleet(lab):
    lab.list("sky", size="quick", boot_seconds=20, settle_seconds=0)
    lab.list("zen")
    lab.list("mail", group="office")
    return lab


def test_a_config_for_other_hosts_is_skipped_with_its_reason(fleet):
    fleet.experiment("{default: {}, nopti: {cmdline: nopti, only: sky}}", rounds=2)
    proposal = fleet.propose()
    plan = json.loads(plan_json(proposal))
    assert plan["hosts"]["zen"] == [{"config": "default", "round": 1}, {"config": "default", "round": 2}]
    assert list(plan["hosts"]) == ["sky", "zen"]
    assert plan["estimated_seconds"]["sky"] == 4 * (20 + 3) + 20
    assert "skipped: config nopti, only for sky" in plan_text(proposal)
    assert not (fleet.folder / "results").exists()


@pytest.mark.parametrize(
    ("configs", "more", "limit", "words"),
    [
        ("{default: {only: sky}}", "", "", "zen would have no baseline"),
        ("{default: {}}", "hosts: sky,mail", "", "'mail' is outside the group lab"),
        ("{default: {}}", "", "office", "'office' is outside the group lab"),
        ("{default: {}}", "hosts: zenn", "", "Did you mean 'zen'?"),
        ("{default: {}}", "hosts: zen", "sky", "--limit sky leaves none of zen"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(fleet, configs, more, limit, words):
    fleet.experiment(configs, more=more)
    fleet.limit = limit
    with pytest.raises(InputError) as caught:
        fleet.propose()
    assert words in str(caught.value)


def test_a_pattern_for_everything_means_only_the_lab(fleet):
    fleet.experiment(more="hosts: '*'")
    assert list(fleet.propose().plan.hosts) == ["sky", "zen"]


@pytest.mark.parametrize("sweep_id", ["../up", "a b", ".hidden", "$(x)", "a\n"])
def test_a_sweeps_id_must_suit_a_folder_and_a_command_line(fleet, sweep_id):
    fleet.experiment()
    with pytest.raises(InputError, match="cannot be a sweep's id"):
        fleet.propose(sweep_id=sweep_id)


def test_a_config_is_found_by_name_only_where_the_experiments_agree(lab):
    (lab.folder / "experiments").mkdir()
    for name, cmdline in (("a", "nosmt"), ("b", "nopti")):
        text = f"configs: {{same: {{cmdline: quiet}}, mine: {{cmdline: {cmdline}}}}}\nworkloads: [spin]"
        (lab.folder / "experiments" / f"{name}.yml").write_text(text)
    assert find_config("same", "", lab.folder).cmdline == "quiet"
    assert find_config("mine", "b", lab.folder).cmdline == "nopti"
    with pytest.raises(InputError, match="differs between a, b"):
        find_config("mine", "", lab.folder)
    with pytest.raises(InputError, match="Did you mean 'same'"):
        find_config("samee", "a", lab.folder)
