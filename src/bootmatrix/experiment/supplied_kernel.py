"""The kernel that a config supplies, once its files are known to be those that the sweep began with."""

from bootmatrix.axes.kernel.supplied import SuppliedKernel, unpack_kernel
from bootmatrix.experiment.model import Kernel
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError


def supplied_kernel(kernel: Kernel) -> SuppliedKernel:
    for file in filter(None, [*kernel.files, kernel.initramfs]):
        if sha256_of(file.path) != file.sha256:
            raise BootmatrixError(f"{file.path} has changed since the sweep began. Put it back as it was")
    return unpack_kernel([file.path for file in kernel.files])
