"""Starting a worker, and making sure that it has gone."""

import subprocess
import sys

from arena.system import host
from arena.system.scratch import ScratchFolder

_IDLE_SHARE = 0.25  # Of the machine's memory, for the bots that all its workers keep between tables.
_EXIT_SECONDS = 6


class WorkerProcess:
    def __init__(self, core: int, workers_on_machine: int) -> None:
        self._scratch = ScratchFolder()
        idle_bytes = int(_IDLE_SHARE * host.usable_memory() / workers_on_machine)
        # -P keeps the caller's folder, where a bot may be called random.py, off the import path.
        command = [
            sys.executable,
            "-P",
            "-m",
            "arena.execution.worker",
            str(core),
            str(self._scratch.path),
            str(idle_bytes),
        ]
        try:
            # In a session of its own, no signal meant for the caller reaches it.
            self._popen = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
            )
        except OSError:
            self._scratch.remove()
            raise
        assert self._popen.stdin and self._popen.stdout
        self.input, self.output = self._popen.stdin, self._popen.stdout

    def end(self) -> int:
        """Returns its exit status. To get its last reports, first close its input and read to the end."""
        self.input.close()
        self.output.close()
        self._popen.terminate()
        try:
            self._popen.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._popen.kill()
        self._scratch.remove()
        return self._popen.wait()
