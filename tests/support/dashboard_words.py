"""What a dashboard should say of a result of `compare`."""

from bootmatrix.outputs import phrases

MISSING = "— missing —"


def is_of_survivors(result):
    return (result.reason or "").startswith(f"{result.config} lost ")


def words(result):
    size, verdict = phrases.result(result)
    return f"{size} {verdict} †" if result.warnings or is_of_survivors(result) else f"{size} {verdict}"


def percent(result):
    return (result.ratio - 1) * 100


def milliseconds(time):
    return int(time.timestamp()) * 1000 + time.microsecond // 1000
