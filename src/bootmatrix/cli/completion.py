"""What the shell offers for an argument. Where there is nothing to offer, it completes a path."""

from pathlib import Path


def experiments(incomplete: str) -> list[str]:
    from bootmatrix.experiment.file.nearby import nearby_experiments

    # The shells' scripts would split or expand any other name. It can still be completed as a path.
    plain = (word for word in nearby_experiments(Path()) if all(c.isalnum() or c in "._+-" for c in word))
    return [word for word in plain if word.startswith(incomplete)]


def guests(incomplete: str) -> list[str]:
    from bootmatrix.virtual.guests import GUESTS

    return [name for name in GUESTS if name.startswith(incomplete)]
