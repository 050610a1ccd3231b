"""The experiments that can be given by one word. Shell completion imports this, so it stays light."""

from pathlib import Path

from bootmatrix.util import shipped

SUFFIXES = (".yml", ".yaml")


def nearby_experiments(start: Path) -> dict[str, Path]:
    """Returns the experiments in `experiments/`, the shipped ones, and the YAML files in `start`."""
    found: dict[str, Path] = {}
    for file in (*yaml_files(start / "experiments"), *yaml_files(shipped.EXPERIMENTS)):
        found.setdefault(file.stem, file)
    return found | {file.name: file for file in yaml_files(start) if _has_workloads(file)}


def yaml_files(folder: Path) -> list[Path]:
    try:
        return [file for suffix in SUFFIXES for file in sorted(folder.glob(f"*{suffix}"))]
    except OSError:
        return []


def _has_workloads(file: Path) -> bool:
    """Tells an experiment from an inventory or a playbook, without the cost of a parser."""
    try:
        return file.is_file() and b"workloads" in file.read_bytes().replace(b"\0", b"")
    except OSError:
        return False
