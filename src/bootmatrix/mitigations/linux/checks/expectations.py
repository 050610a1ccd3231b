"""The statuses that a config's `expect` gives."""

import re
from collections.abc import Iterator

from bootmatrix.mitigations.decode import plain
from bootmatrix.mitigations.linux.checks.evidence import Evidence
from bootmatrix.mitigations.linux.checks.remarks import Problem, Remark

_VERDICTS = ("vulnerable", "not affected", "mitigation")


def check_expectations(evidence: Evidence) -> Iterator[Remark]:
    for name, expected in evidence.expect.items():
        status = evidence.observed.vulnerabilities.get(name)
        if name.startswith("/"):
            continue
        if status is None:
            yield Problem(f"The config expects {expected!r} of {name}, but this kernel has no such file.")
        elif not holds(status, expected):
            yield Problem(f"The config expects {expected!r} of {name}, but {evidence.reads(name)}.")


def holds(status: str, expected: str) -> bool:
    status, expected = plain(status), plain(expected)
    if expected.startswith(_VERDICTS):
        # Otherwise "Vulnerable" would be found in "Mitigation: Clear CPU buffers; SMT vulnerable".
        return re.sub("^(kvm|processor) ", "", status).startswith(expected)
    # "retpoline" is found in "Retpolines", but "IBRS" is not in "IBRS_FW" or "PBRSB-eIBRS".
    return re.search(rf"(?<![\w-]){re.escape(expected)}(?!_)", status) is not None
