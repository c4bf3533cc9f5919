"""The templates and static files are loaded here. All that a template prints is escaped, so text stays text."""

import unicodedata
from functools import cache
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from arena.dominoes import wording
from arena.text import counted, describe_date, duration, ordinal, printable
from arena.web.site.charts import Axis, shade
from arena.web.site.profiles import PER_LIST


def environment(extra: BaseLoader | None = None) -> Environment:
    """Return the templates. `extra` may add pages, and fill in the empty templates under extra/."""
    own = PackageLoader("arena.web.site")
    templates = Environment(
        loader=ChoiceLoader([extra, own]) if extra else own,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.globals |= {"wording": wording, "axis_for": Axis.spanning, "per_list": PER_LIST}
    templates.filters |= {
        "counted": counted,
        "date": describe_date,
        "duration": duration,
        "number": "{:,}".format,
        "ordinal": ordinal,
        "percent": "{:.1%}".format,
        "rating": "{:.0f}".format,
        "shade": shade,
        "side_of": lambda seat, rules: rules.side_of(seat),
        "signed": lambda number: f"{number:+.1f}".replace("-", "−"),
        "times": lambda number: {1: "once", 2: "twice"}.get(number, f"{number:,} times"),
        "width": _badge_width,
    }
    return templates


@cache
def assets() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (files("arena.web.site") / "assets").iterdir()}


def _harmless(value: object) -> object:
    """Spell out what escaping leaves: control characters, which break SVG, and marks that reverse nearby text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _badge_width(text: str) -> int:
    """Return the text's rough width, in pixels of 11-pixel Verdana. The badge stretches its text to fit."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" or char in "mwMW@%" for char in text)
    narrow = sum(char in " .,:;!|'()-·fijlrtI" for char in text)
    return round(6.9 * len(text) + 4 * wide - 2.8 * narrow)
