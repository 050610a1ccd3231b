"""Why a host's BIOS is not as a config asks."""

from bootmatrix.util.errors import BootmatrixError


class BiosError(BootmatrixError):
    """The boot fails, and the host can go on to the next."""


class DeclinedError(BiosError):
    def __init__(self) -> None:
        super().__init__("its change by hand was skipped")


class UnansweredError(BiosError):
    """No test boot may follow, since someone may be at work on the host."""


class FlashError(BiosError):
    """No test boot may follow, since the firmware may be damaged."""


class FlashFailedError(FlashError):
    """The flash is known to be over."""
