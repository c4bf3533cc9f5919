"""On Linux, the arena measures and controls processes and cores through /proc and prctl."""

import contextlib
import ctypes
import fcntl
import os
import signal
import time
from collections.abc import Iterable

from arena.system.usage import CoreUsage, TreeUsage, own_groups

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_CLONE_NEWNS = 0x20000
_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_PRIVATE = 1, 32, 4096, 16384, 1 << 18
_INODE_BYTES = 1024
_TICK = 1 / os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_libc = ctypes.CDLL(None)
_prctl = _libc.prctl
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


def usable_cores() -> list[int]:
    """List the cores, starting at the current one, so that two small runs seldom pick the same core."""
    cores = sorted(os.sched_getaffinity(0))
    current = _libc.sched_getcpu()
    first = cores.index(current) if current in cores else 0
    return cores[first:] + cores[:first]


def usable_memory() -> int:
    machine = os.sysconf("SC_PHYS_PAGES") * _PAGE
    return min(machine, own_groups().memory or machine)


def pin(cores: Iterable[int]) -> None:
    with contextlib.suppress(OSError):  # The core may have gone offline.
        os.sched_setaffinity(0, cores)


def claim_core(fallback: int) -> int:
    """Claim a core that no other arena's worker has, if there is one. The claim lasts as long as the process."""
    for core in (fallback, *usable_cores()):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            claim = os.open(f"/sys/devices/system/cpu/cpu{core}", os.O_RDONLY)
            stack.callback(os.close, claim)
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.pop_all()
            return core
    return fallback


def adopt_orphans() -> None:
    """Make descendants that lose their parent into this process's children. The setting lasts through exec."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent(by: int = signal.SIGKILL) -> None:
    """Ask for a signal when the parent dies. The parent is the thread that forked, so launch from the main thread."""
    _prctl(_PR_SET_PDEATHSIG, by, 0, 0, 0)


def protect_devices() -> None:
    """Give this process a read-only /dev. Root owns /dev/null even in a sandbox, and could otherwise chmod it."""
    if os.geteuid() != 0 or _libc.unshare(_CLONE_NEWNS) != 0:
        return
    if _libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None) == 0:
        _libc.mount(None, b"/dev", None, ctypes.c_ulong(_MS_REMOUNT | _MS_BIND | _MS_RDONLY), None)


def children(pid: int) -> list[int]:
    return [child for thread in _threads(pid) for child in _children_of_thread(pid, thread)]


def measure(root: int, most_tasks: int) -> TreeUsage:
    """Measure a process and its descendants. Stop early after `most_tasks` tasks, so that the cost is bounded."""
    usage = TreeUsage()
    waiting = [root]
    while waiting and usage.tasks <= most_tasks:
        pid = waiting.pop()
        stat = _stat(f"/proc/{pid}/stat")
        if not stat:
            continue
        threads = int(stat[17])
        usage.pids.append(pid)
        usage.groups.add(int(stat[2]))
        usage.tasks += threads
        usage.cpu += _cpu_time(pid) + (int(stat[13]) + int(stat[14])) * _TICK
        usage.resident += int(stat[21]) * _PAGE
        usage.peak = max(usage.peak, _field(f"/proc/{pid}/status", b"VmHWM:") * 1024)
        usage.hides_children |= bool(int(stat[30]) >> (signal.SIGCHLD - 1) & 1)
        for thread in _threads(pid)[:most_tasks] if threads > 1 else [pid]:
            task = f"/proc/{pid}/task/{thread}"
            usage.waits[thread] = _queued(task)
            usage.runnable = usage.runnable or (stat if thread == pid else _stat(f"{task}/stat"))[:1] == [b"R"]
            waiting += _children_of_thread(pid, thread)
    return usage


def own_cpu(pids: Iterable[int]) -> float:
    """Return the processes' CPU time. This is far quicker than `measure`, but leaves out their children."""
    return sum(map(_cpu_time, pids))


def memory_without_sharing(usage: TreeUsage) -> int:
    """Return the tree's memory, counting once each page that its processes share. This is slower than `resident`."""
    total = 0
    for pid in usage.pids:
        # A process can hide its page map from an ordinary user, but not its size.
        total += _field(f"/proc/{pid}/smaps_rollup", b"Pss:") or _field(f"/proc/{pid}/status", b"VmRSS:")
    return total * 1024


def private_scratch(usage: TreeUsage) -> int:
    """Return the number of bytes that a sandboxed tree keeps in its temporary file systems."""
    total = 0
    for inside in usage.pids[2:3]:  # The first two are bubblewrap's, which may not have moved in yet.
        for folder in ("tmp", "dev/shm"):
            with contextlib.suppress(OSError):
                room = os.statvfs(f"/proc/{inside}/root/{folder}")
                total += (room.f_blocks - room.f_bfree) * room.f_frsize + (room.f_files - room.f_ffree) * _INODE_BYTES
    return total


def core_usage() -> CoreUsage | None:
    cores = os.sched_getaffinity(0)
    for line in _read("/proc/stat").split(b"\n") if len(cores) == 1 else []:
        if line.startswith(b"cpu%d " % min(cores)):
            _, _, _, _, idle, io_wait, _, _, stolen, *_ = line.split()
            unused = (int(idle) + int(io_wait)) * _TICK
            return CoreUsage(unused, int(stolen) * _TICK, _queued("/proc/self"), own_groups().throttled())
    return None


def reads_a_pipe(usage: TreeUsage) -> bool:
    """Say whether some thread is blocked until input arrives."""
    places = (_read(f"/proc/{thread}/wchan") for thread in usage.waits)
    return any(b"pipe_read" in place or b"pipe_wait" in place for place in places)


def out_of_memory_kills() -> int:
    return _field("/proc/vmstat", b"oom_kill ")


def _threads(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return []


def _children_of_thread(pid: int, thread: int) -> list[int]:
    return [int(child) for child in _read(f"/proc/{pid}/task/{thread}/children").split()]


def _cpu_time(pid: int) -> float:
    """Return the process's CPU time to the nanosecond, including that of threads that have ended."""
    try:
        return time.clock_gettime(~pid << 3 | 2)  # This is the id that clock_getcpuclockid gives.
    except OSError:
        return 0.0


def _queued(task: str) -> float:
    fields = _read(f"{task}/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0.0


def _stat(path: str) -> list[bytes]:
    """Return the fields after the program's name, because the name may hold anything."""
    return _read(path).rpartition(b")")[2].split()


def _field(path: str, label: bytes) -> int:
    text = b"\n" + _read(path)
    value = text.rpartition(b"\n" + label)
    return int(value[2].split(maxsplit=1)[0]) if value[1] else 0


def _read(path: str) -> bytes:
    """Return the file's contents, which are empty if the process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""
