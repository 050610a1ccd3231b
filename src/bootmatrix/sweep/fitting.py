"""What was made ready on one host for a config, or the obstacle to it."""

import contextlib
from collections.abc import Iterator

from pydantic import BaseModel

from bootmatrix.axes.kernel.staging import ReadyKernel
from bootmatrix.host.claims import ClaimError
from bootmatrix.host.recovery import HostLostError
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.util.errors import BootmatrixError


class Fitting(BaseModel):
    kernel: ReadyKernel | None = None
    obstacle: str = ""
    """Why the host cannot have this config."""
    applies: bool = True
    """False where that is no failure."""


class ReadyMicrocode(BaseModel):
    revisions: list[int] = []
    """Any of them proves it. More than one only if the CPU's platform is unknown."""
    early_image: str = ""
    """In the boot loader's words."""
    obstacle: str = ""


@contextlib.contextmanager
def as_obstacle(part: Fitting | ReadyMicrocode) -> Iterator[None]:
    """An error costs only the configs that need this part, unless it is about the host as a whole."""
    try:
        yield
    except (ClaimError, ConnectionLostError, HostLostError):
        raise
    except BootmatrixError as error:
        part.obstacle = str(error).rstrip(".")
