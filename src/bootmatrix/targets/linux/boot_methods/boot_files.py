"""The kernel and the images that an entry loads, in the boot loader's own words."""

import re
from typing import Self

from pydantic import BaseModel

_FILE_NAME = re.compile(r"""[^/'"]+(?=['"]?$)""")
# The second form is that of kernel-install: /TOKEN/RELEASE/linux.
_RELEASE = re.compile(r"""(?:/vmlinu[xz]-([^/'"]+)|/([^/]+)/linux)['"]?$""")
_MICROCODE = re.compile("ucode|microcode")


class BootFiles(BaseModel):
    kernel: str
    initrds: list[str] = []

    @property
    def release(self) -> str:
        """As far as the kernel's path tells."""
        found = _RELEASE.search(self.kernel)
        return (found[1] or found[2]) if found else ""

    def beside_kernel(self, name: str) -> str:
        """Keeps the device, the variables and the quotes of the kernel's path."""
        return _FILE_NAME.sub(name, self.kernel)

    def with_early_image(self, image: str) -> Self:
        """The kernel reads only the first microcode that it meets, so this hides the host's own."""
        return self.model_copy(update={"initrds": [image, *self.initrds]})

    def with_initramfs(self, image: str) -> Self:
        stock_microcode = [each for each in self.initrds if _MICROCODE.search(each.rpartition("/")[2])]
        return self.model_copy(update={"initrds": [*stock_microcode, image]})


class Kernels(BaseModel):
    """What a loader's menu offers."""

    running: BootFiles
    installed: dict[str, BootFiles]
    """By release."""
    folder: str
    """Where Linux sees the running kernel's file."""
