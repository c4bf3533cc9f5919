"""What happened while a submission was built and checked, as text for its author."""

from arena.progress import ProgressEvent
from arena.runtime.build import BuildOutput

_MOST_BUILD_OUTPUT = 32 * 1024
_CUT = "(The rest of the build's output was cut.)"


class ReportText:
    def __init__(self) -> None:
        self.text = ""
        self._room = _MOST_BUILD_OUTPUT

    def add(self, event: ProgressEvent) -> None:
        if not isinstance(event, BuildOutput):
            self._add_line(str(event))
        elif self._room >= 0:
            self.text += event.text[: self._room]
            self._room -= len(event.text)
            if self._room < 0:
                self._add_line(_CUT)

    def _add_line(self, line: str) -> None:
        if line:
            self.text += "\n" * (self.text[-1:] not in ("", "\n")) + line + "\n"
