"""Warnings, with one that a whole fleet shares said once."""

from collections.abc import Sequence

_MERGE_FROM = 3


def merged(warnings: Sequence[str], hosts: Sequence[str]) -> list[str]:
    hosts_by_text: dict[str, list[str]] = {}
    known = set(hosts)
    split = [warning.partition(": ") for warning in warnings]
    for host, _, text in split:
        if host in known:
            hosts_by_text.setdefault(text, []).append(host)
    lines = []
    for warning, (host, _, text) in zip(warnings, split, strict=True):
        sharing = hosts_by_text[text] if host in known else []
        lines.append(f"{', '.join(sharing)}: {text}" if len(sharing) >= _MERGE_FROM else warning)
    return list(dict.fromkeys(lines))
