"""Twelve synthetic nights of a small lab, and two other experiments. No number here was measured."""

from datetime import UTC, datetime, timedelta

from support.sweeps import CONFIGS, WORKLOADS, Config, Metric, write_sweep

# As a pattern, DOTTED would match TWIN too.
OLD, QUOTED, DOTTED, TWIN, SYMBOLS = HOSTS = (
    "sandybridge",
    "haswell o'n\"e\\/, a=ü",
    "skylake.lab",
    "skylakeXlab",
    "zen (b/2)|[x]+{1}^*?$",
)
GONE_TWO_NIGHTS, GONE_ONE_NIGHT, NEW_AND_BROKEN = "skylake-gone", "skylake-late", "skylake-new"
LAST_HOSTS = [OLD, QUOTED, NEW_AND_BROKEN, DOTTED, TWIN, SYMBOLS]
"""In order of generation."""

NIGHTS = 12
NEW_KERNEL, NEW_MICROCODE, NEW_BIOS = 6, 3, 9
"""The kernel changes everywhere, and postmark under `off` with it. The other two change on one host."""
ROUNDS = (1, 2, 3)

_LAST_NIGHT = datetime.now(UTC) - timedelta(hours=14)
_WORKLOADS = WORKLOADS | {"control": {"loops": Metric(9000, "1/s", "higher")}}
_LAST_FAULTS = {
    **{(QUOTED, "stuff", number): "rejected" for number in ROUNDS},
    **{(TWIN, "off", number, "sockperf"): "failed" for number in ROUNDS},
    **{(NEW_AND_BROKEN, config, number): "failed" for config in CONFIGS for number in ROUNDS},
    (DOTTED, "off", 2): "failed",
    (OLD, "default", 3): "missing",
}

SINCE_2018 = (datetime.now(UTC) - datetime(2018, 1, 1, tzinfo=UTC)).days
"""A time range of so many days holds TABLE."""
TABLE = """\
host,config,round,workload,metric,value,unit,better,time
101,fast|er,1,a/b (c),time,10,s,lower,2018-01-05T12:00:00Z
101,3.0,1,a/b (c),time,12.5,s,lower,2018-01-05T12:00:00Z
back\\,fast|er,1,a/b (c),time,10,s,lower,2018-01-05T12:00:00Z
back\\,3.0,1,a/b (c),time,8,s,lower,2018-01-05T12:00:00Z
"""


def start_of(night):
    return _LAST_NIGHT - timedelta(days=NIGHTS - 1 - night)


def write_nights(results):
    return [_write_night(results, night) for night in range(NIGHTS)]


def _write_night(results, night):
    present = [*HOSTS, *[GONE_TWO_NIGHTS] * (night < NIGHTS - 2), *[GONE_ONE_NIGHT] * (night < NIGHTS - 1)]
    is_last = night == NIGHTS - 1
    hosts = {host: {"kernel": "6.13.1"} if night >= NEW_KERNEL else {} for host in present}
    hosts[DOTTED] |= {"microcode": ["0xf4"]} if night >= NEW_MICROCODE else {}
    hosts[SYMBOLS] |= {"bios": "1.80"} if night >= NEW_BIOS else {}
    postmark = 1.2 if night >= NEW_KERNEL else 1.5
    off = Config("mitigations=off", {"syscall": 3.0, "postmark": postmark, "sockperf": 0.9})
    return write_sweep(
        results,
        name="nightly",
        started=start_of(night),
        seed=night,
        hosts=dict.fromkeys([NEW_AND_BROKEN] * is_last, {}) | hosts,  # noqa: RUF024 (it is only read)
        configs=CONFIGS | {"off": off},
        workloads=_WORKLOADS,
        indices={"storage": ["postmark"]},
        rounds=len(ROUNDS),
        runs=2,
        faults=_LAST_FAULTS if is_last else {(SYMBOLS, "off", 1): "failed"} if night == NIGHTS - 2 else {},
    )


def write_one_off(results):
    """On a guest, five days ago, and quiet enough for `same` to be equivalent."""
    return write_sweep(
        results,
        name="one-off (a+b)",
        started=start_of(NIGHTS - 5),
        hosts=(DOTTED,),
        configs={"default": Config(), "same": Config("quiet")},
        simulated=True,
        boot_noise=0.0005,
        run_noise=0.0005,
    )
