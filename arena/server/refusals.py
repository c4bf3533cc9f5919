"""Turning a request down."""

import math

from arena.errors import InputError
from arena.league.admission import DailyLimitReached, NotAdmitted
from arena.league.names import NameTaken, NoSuchEntrant

_STATUSES: dict[type[InputError], int] = {NotAdmitted: 403, NoSuchEntrant: 404, NameTaken: 409}


class Refusal(Exception):
    """Its text is one sentence for the visitor, as JSON under api/ and as a page elsewhere."""

    def __init__(self, status: int, text: str, retry_after: float | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.headers = {} if retry_after is None else {"Retry-After": str(math.ceil(retry_after))}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"


def as_refusal(error: Refusal | InputError) -> Refusal:
    if isinstance(error, DailyLimitReached):
        return Refusal(429, str(error), error.seconds)
    return error if isinstance(error, Refusal) else Refusal(_STATUSES.get(type(error), 400), str(error))
