"""What one process wrote to its log, kept within bounds until the end of the match."""

_HEAD = 32 * 1024
_TAIL = 32 * 1024
_RECENT = 16 * 1024  # A sanitizer's report is long.


class LogBuffer:
    def __init__(self) -> None:
        self.recent = b""  # For quoting in a fault.
        self.first_stray = b""
        self._head = b""
        self._tail = bytearray()
        self._cut = 0

    def write(self, data: bytes) -> None:
        self.recent = (self.recent + data[-_RECENT:])[-_RECENT:]
        self._keep(data)

    def stray(self, line: bytes) -> None:
        self.first_stray = self.first_stray or line
        self._keep(b"[stray output] " + line + b"\n")

    def mark(self, text: str) -> None:
        """Add a line of the arena's own."""
        last = self._tail or self._head
        self._keep(b"%b=== %b ===\n" % (b"\n" if last and not last.endswith(b"\n") else b"", text.encode()))

    def take(self) -> bytes:
        """Everything since the last call, with the middle cut out if it was long."""
        text = self._head + (b"\n=== %d bytes cut ===\n" % self._cut if self._cut else b"") + self._tail
        self._head, self._cut = b"", 0
        self._tail.clear()
        return text + b"\n" if text and not text.endswith(b"\n") else text

    def _keep(self, data: bytes) -> None:
        room = _HEAD - len(self._head)
        if room:
            self._head += data[:room]
        if len(data) > room:
            self._tail += data[room:]
            self._cut += max(0, len(self._tail) - _TAIL)
            del self._tail[:-_TAIL]
