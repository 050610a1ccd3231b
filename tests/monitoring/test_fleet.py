from datetime import UTC, datetime, timedelta

import pytest
from support.dashboard_words import MISSING, milliseconds
from support.lab_history import (
    DOTTED,
    GONE_ONE_NIGHT,
    GONE_TWO_NIGHTS,
    NEW_AND_BROKEN,
    OLD,
    QUOTED,
    SYMBOLS,
    TWIN,
)
from support.sweeps import HOME_CMDLINE, Config, observed_state, write_sweep

from bootmatrix.outputs.influx.follower import Follower
from bootmatrix.outputs.report.palette import FASTER_STEPS, SLOWER_STEPS

BLUE, ORANGE = FASTER_STEPS[1].light, SLOWER_STEPS[2].light
LOST = "did not come back"

LAST_SWEEPS = {
    # The night, then boots that were ok, rejected, failed and missing.
    OLD: (-1, 8, 0, 0, 1),
    QUOTED: (-1, 6, 3, 0, 0),
    DOTTED: (-1, 8, 0, 1, 0),
    TWIN: (-1, 9, 0, 0, 0),
    SYMBOLS: (-1, 9, 0, 0, 0),
    NEW_AND_BROKEN: (-1, 0, 0, 9, 0),
    GONE_ONE_NIGHT: (-2, 9, 0, 0, 0),
    GONE_TWO_NIGHTS: (-3, 9, 0, 0, 0),
}


def test_each_host_has_its_own_last_sweep(visit, nights, hosts):
    shown = visit("fleet", host=hosts).show("Each host's last sweep")
    rows = shown.rows("host", "sweep", "started", "ok", "rejected", "failed", "missing", part="value")
    assert sorted(rows) == sorted(
        (host, nights[night].sweep_id, milliseconds(nights[night].time), *counts)
        for host, (night, *counts) in LAST_SWEEPS.items()
        if host in (hosts or LAST_SWEEPS)
    )


def test_trouble_is_orange_and_has_its_cause(visit):
    shown = visit("fleet").show("Each host's last sweep")
    texts = shown.grid()
    assert texts[GONE_TWO_NIGHTS, "started"] == "3 days ago"
    assert texts[DOTTED, "cause"] == f"off: {LOST}"
    assert texts[TWIN, "cause"] == "off, sockperf: exit status 1"
    assert texts[SYMBOLS, "cause"] == ""
    assert {place: fill for place, fill in shown.grid("fill").items() if fill} == dict.fromkeys(
        [(OLD, "missing"), (QUOTED, "rejected"), (DOTTED, "failed"), (NEW_AND_BROKEN, "failed")], ORANGE
    )


def test_the_boots_that_were_not_ok_are_those_of_the_chosen_sweep(visit, nights, hosts):
    for night in nights[-2:]:
        page = visit("fleet", host=hosts, sweep=night.sweep_id)
        rows = page.show("Boots of sweep").rows("host", "config", "round", "outcome", "cause", part="value")
        assert sorted(rows) == sorted(
            (boot.host, boot.config, boot.round, boot.outcome, boot.cause)
            for boot in night.sweeps[0].boots
            if boot.outcome != "ok" and boot.host in page.values["host"]
        )


def test_the_newest_boots_come_first(visit, nights, hosts):
    page = visit("fleet", host=hosts, sweep=nights[-2].sweep_id)
    boots = [
        boot for night in nights[-2:] for boot in night.sweeps[0].boots if boot.host in page.values["host"]
    ]
    known = {(milliseconds(boot.started), boot.host, boot.config, boot.outcome) for boot in boots}
    rows = page.show("Newest boots").rows("Time", "host", "config", "outcome", part="value")
    assert set(rows) <= known
    assert [row[0] for row in rows] == sorted((boot[0] for boot in known), reverse=True)[:20]


def test_mitigations_are_shown_for_each_config(visit):
    page = visit("fleet")
    shown = page.show("Mitigations", host=DOTTED)
    assert list(shown.columns) == ["vulnerability", "default", "off", "stuff"]
    assert shown.rows(*shown.columns)[1] == (
        "retbleed",
        "protected: Mitigation: IBRS",
        "open: Vulnerable",
        "protected: Mitigation: Stuffing",
    )
    assert shown.rows(*shown.columns, part="fill") == [(None, BLUE, ORANGE, BLUE)] * 4
    amd = page.show("Mitigations", host=SYMBOLS)
    assert (amd.grid()["meltdown", "off"], amd.grid("fill")["meltdown", "off"]) == ("not affected", None)


def test_a_rejected_boot_gives_no_state(visit):
    page = visit("fleet")
    assert list(page.show("Mitigations", host=QUOTED).columns) == ["vulnerability", "default", "off"]
    assert page.show("Observed", host=QUOTED).rows("config", "kernel", "microcode", "bios", "cmdline") == [
        ("default", "6.13.1", "0xf0", "1.40", HOME_CMDLINE),
        ("off", "6.13.1", "0xf0", "1.40", f"{HOME_CMDLINE} mitigations=off"),
    ]


def test_a_vm_has_its_state_beside_its_hosts(visit, empty, tmp_path):
    source, push = empty
    guarded, unguarded = (
        observed_state(cmdline=text, simulated=True, kernel="6.1") for text in ("", "nopti")
    )
    configs = {
        "default": Config(observed={"vm": guarded}),
        "host-off": Config("mitigations=off", observed={"vm": guarded}),
        "no-vm": Config(),
        "vm-off": Config(observed={"vm": unguarded}),
    }
    folder = write_sweep(tmp_path, configs=configs, rounds=2, runs=1)
    boots = folder.read_journal("skylake").boots
    folder.journal_file("skylake").unlink()
    for boot in boots:
        # A VM that does not start in the last round leaves the state of the round before.
        if (boot.config, boot.round) == ("vm-off", 2):
            boot.observed.vm = None
        folder.append_boot(boot)
    push(folder.path)

    page = visit("fleet", source)
    shown = page.show("Mitigations", host="skylake")
    on, off = "protected: Mitigation: PTI", "open: Vulnerable"
    assert shown.rows("vulnerability", *configs)[:2] == [
        ("meltdown", on, off, on, on),
        ("meltdown in the VM", on, on, MISSING, off),
    ]
    assert page.show("Observed", host="skylake").rows("config", "kernel", "VM kernel", "VM cmdline") == [
        ("default", "6.12.48+deb13-amd64", "6.1", HOME_CMDLINE),
        ("host-off", "6.12.48+deb13-amd64", "6.1", HOME_CMDLINE),
        ("no-vm", "6.12.48+deb13-amd64", "", ""),
        ("vm-off", "6.12.48+deb13-amd64", "6.1", f"{HOME_CMDLINE} nopti"),
    ]
    query = "SELECT config, protected, simulated FROM vm_mitigation WHERE vulnerability = 'meltdown'"
    [stored] = source.series(query)
    assert sorted(row[1:] for row in stored["values"]) == [
        ["default", True, False],
        ["host-off", True, False],
        ["vm-off", False, False],
    ]
    assert "VM kernel" not in visit("fleet").show("Observed", host=DOTTED).columns


def test_each_host_has_the_progress_of_its_own_newest_sweep(visit, nights):
    bars = {bar["name"]: bar["text"] for bar in visit("fleet").show("Progress").frames}
    assert len(bars) == len(LAST_SWEEPS)
    assert next(iter(bars.items())) == (f"{OLD} {nights[-1].sweep_id} 8 of 9 boots", "89%")
    assert bars[f"{QUOTED} {nights[-1].sweep_id} 9 of 9 boots, 3 not ok"] == "100%"
    assert bars[f"{GONE_TWO_NIGHTS} {nights[-3].sweep_id} 9 of 9 boots"] == "100%"


def test_the_gauge_has_a_bar_for_each_of_many_hosts(visit, empty, tmp_path):
    source, push = empty
    push(write_sweep(tmp_path, hosts=[f"host{n}" for n in range(30)], rounds=1, runs=1).path)
    assert len(visit("fleet", source).show("Progress").frames) == 30


@pytest.mark.parametrize(
    "earlier", [[], ["retbleed"], ["other"]], ids=["first", "again", "another experiment"]
)
def test_a_running_sweep_shows_from_its_start_and_only_here(visit, server, empty, tmp_path, earlier):
    source, push = empty
    started = datetime.now(UTC) - timedelta(hours=1)
    ended = [
        write_sweep(tmp_path, name=name, started=started - timedelta(days=1), rounds=1).path
        for name in earlier
    ]
    for path in ended:
        push(path)
    folder = write_sweep(tmp_path, started=started, rounds=2, faults={("skylake", "off", 1): "failed"})
    boots, sweep = folder.read_journal("skylake").boots, folder.path.name
    folder.journal_file("skylake").unlink()
    follower = Follower(folder, server.environment | {"INFLUX_BUCKET": source.database})

    def after(new):
        for boot in new:
            folder.append_boot(boot)
        assert follower.catch_up()
        return visit("fleet", source)

    assert after([]).show("Progress").frames == [{"name": f"skylake {sweep} 0 of 6 boots", "text": "0%"}]
    page = after(boots[:3])
    assert page.show("Progress").frames == [
        {"name": f"skylake {sweep} 3 of 6 boots, 1 not ok", "text": "50%"}
    ]
    assert page.show("Newest boots").rows("config") == [(boot.config,) for boot in boots[2::-1]]
    assert page.show("Boots of sweep").rows("config", "cause") == [("off", LOST)]
    assert list(page.show("Mitigations", host="skylake").columns) == ["vulnerability", "default", "stuff"]
    assert page.show("Observed", host="skylake").rows("config") == [("default",), ("stuff",)]
    assert visit("compare-configs", source).options["sweep"] == [path.name for path in ended]

    after(boots[3:])
    # InfluxDB 3 Core cannot delete, so the last push must only replace what the follower wrote.
    assert "stale" not in push(folder.path)
    assert visit("compare-configs", source).values["sweep"] == sweep
