"""What to do when a service asks for a pause."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.steps.remote.service import Throttled

LONGEST_PAUSE = 120  # Seconds. Some limits are by the minute; a longer wait means that a quota is spent.


def pause_asked(retry_after: str) -> float:
    """The seconds that a `Retry-After` header asks for, as a number or a date. Anything else gives 0."""
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0.0) if date and date[0] <= 9999 else 0.0


def throttling(reason: str, pause: float) -> Throttled | JobStopped:
    """Slow down, or stop the job if the pause is too long to sit out."""
    if pause <= LONGEST_PAUSE:
        return Throttled(reason, pause)
    wait = f"{pause / 3600:,.1f} hours" if pause >= 3600 else f"{pause / 60:.0f} minutes"
    return JobStopped(
        f"The quota is spent: {reason}.", f"It asks for a wait of {wait}. Run again then, or raise the quota."
    )
