"""Entry files of the Boot Loader Specification."""

from collections import defaultdict


def read_entry(text: str) -> defaultdict[str, list[str]]:
    """Each key's values in order: `initrd` and `options` can be repeated."""
    entry = defaultdict(list)
    for line in text.splitlines():
        key, *value = line.split(maxsplit=1) or ["#"]
        if value and not key.startswith("#"):
            entry[key].append(value[0].strip())
    return entry
