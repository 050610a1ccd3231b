"""What a dashboard should say of a result of `compare`."""

from bootmatrix.outputs import phrases

MISSING = "— missing —"


def is_of_survivors(result):
    return (result.reason or "").startswith(f"{result.config} lost ")


def words(result):
    marks = " †" * bool(result.warnings or is_of_survivors(result)) + " ‡" * bool(phrases.lacks(result))
    return " ".join(phrases.result(result)) + marks


def percent(result):
    return (result.ratio - 1) * 100


def milliseconds(time):
    return int(time.timestamp()) * 1000 + time.microsecond // 1000
