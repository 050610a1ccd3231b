"""When the hosts must be home, and so when the sweep must stop."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted

_CLOCK = re.compile(r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?")
_DATE_AND_CLOCK = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}")
_MINUTES_A_DAY = 24 * 60


@dataclass(frozen=True)
class Deadline:
    home_by: datetime | None
    way_home: timedelta

    @property
    def stop_at(self) -> datetime | None:
        return self.home_by - self.way_home if self.home_by else None


def read_deadline(text: str | None, way_home_minutes: float, now: datetime) -> Deadline:
    """A time of day means its next occurrence on the controller's clock."""
    if not (math.isfinite(way_home_minutes) and 0 < way_home_minutes < _MINUTES_A_DAY):
        raise InputError("--way-home must be above 0 and under a day. Give it in minutes, such as 30.")
    try:
        home_by = None if text is None else _moment(text.strip(), now)
    except (ValueError, OverflowError):
        raise InputError(
            f"--deadline {printable(quoted(text or ''))} is not a time. "
            "Give a time of day such as 07:00, or a date and time such as 2027-01-04T07:00."
        ) from None
    return Deadline(home_by, timedelta(minutes=way_home_minutes))


def _moment(text: str, now: datetime) -> datetime:
    if _DATE_AND_CLOCK.match(text):
        return datetime.fromisoformat(text).astimezone()
    parts = _CLOCK.fullmatch(text)
    if parts is None:
        raise ValueError(text)
    clock = time(int(parts[1]), int(parts[2]), int(parts[3] or 0))
    today = now.astimezone().date()
    # Each day is given its own offset, since the clocks may change during the night.
    moments = (datetime.combine(today + timedelta(days=ahead), clock).astimezone() for ahead in (0, 1))
    return next(moment for moment in moments if moment > now)
