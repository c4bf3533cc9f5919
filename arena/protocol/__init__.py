"""Internal. The wire protocol of protocol.md: bytes in and values out, with no I/O."""

VERSION = 1
