"""Filters for the server's own templates."""

from collections.abc import Callable
from datetime import UTC, datetime

from markupsafe import Markup

from arena.text import printable_lines


def moment(time: str | datetime) -> Markup:
    at = (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(UTC)
    return Markup('<time datetime="{}">{}</time>').format(at.isoformat(), f"{at.day} {at:%b %Y, %H:%M} UTC")


def lines(text: str) -> Markup:
    """Other text has its line breaks spelled out."""
    return Markup.escape(printable_lines(text))


FILTERS: dict[str, Callable[..., object]] = {"moment": moment, "lines": lines}
