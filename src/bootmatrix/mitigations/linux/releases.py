"""What a kernel's release promises. Distributions backport, so an older one may have the feature too."""

import re

WITH_MITIGATIONS_PARAMETER = (5, 2)
WITH_BHI_VMEXIT = (6, 11)
WITH_ATTACK_VECTORS = (6, 17)


def is_at_least(release: str, version: tuple[int, int]) -> bool:
    numbers = re.match(r"([0-9]+)(?:\.([0-9]+))?", release)
    return numbers is not None and (int(numbers[1]), int(numbers[2] or 0)) >= version
