"""What a failed response really says: its status, and how long to wait."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from narsim.llm.protocol import error_in

ABSURD_WAIT = 3 * 3600  # seconds


def real_status(response: Any, body: Any) -> int:
    """OpenRouter answers 200, and gives the real status as its error's code."""
    if not response.is_success:
        return response.status_code
    match error_in(body):
        case {"code": code} if re.fullmatch("[45][0-9][0-9]", str(code)):
            return int(code)
    return 502


def asked_wait(response: Any) -> float:
    """The seconds that the server asks for, in the header or, as Gemini does, in the body."""
    in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', response.text)
    seconds = _retry_after(response.headers.get("retry-after") or (in_body[1] if in_body else ""))
    return seconds if 0 < seconds < ABSURD_WAIT else 0


def _retry_after(header: str) -> float:
    """The header is a number of seconds or a date."""
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0
