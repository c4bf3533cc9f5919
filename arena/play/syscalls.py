"""A seccomp filter closes what namespaces leave open: shared kernel state, and memory that no process owns."""

import errno
import platform
import socket
from struct import pack

# Each machine has its audit architecture, and its place in the pairs of system call numbers, (x86-64, arm64).
# A number is None where the call doesn't exist.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_ABSENT = {
    # Keyrings outlive a process, and watching a shared file hears another bot open it.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    "fanotify_init": (300, 262),
    # These hold memory that isn't resident in any process.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    # It makes system calls that this filter wouldn't see.
    "io_uring_setup": (425, 425),
}
# Another bot could see a lock on a shared file. These succeed and do nothing, so libraries still work.
_IGNORED = {"flock": (73, 32), "sched_setaffinity": (203, 122)}
# A bot could leave a mark in the times of /dev/null. A build needs them.
_IGNORED_IN_PLAY = {"utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88)}
_FCNTL, _SOCKET, _FALLOCATE = (72, 25), (41, 198), (285, 47)
_FCNTL_LOCKS = (6, 7, 37, 38, 1024, 1026)  # These are record locks, leases and directory notices.

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # These are offsets in struct seccomp_data.
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_X32_CALLS = 0x40000000


def is_supported() -> bool:
    return platform.machine() in _MACHINES


def seccomp_filter(building: bool) -> bytes:
    architecture, column = _MACHINES[platform.machine()]
    absent = _step(_RETURN, _FAIL_WITH | errno.ENOSYS)
    ignored = _step(_RETURN, _FAIL_WITH)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, if_true=1), absent]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _X32_CALLS, if_false=1), absent]
    for calls, verdict in ((_ABSENT, absent), (_IGNORED, ignored), ({} if building else _IGNORED_IN_PLAY, ignored)):
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                steps += [_step(_IF_EQUAL, number, if_false=1), verdict]
    steps += _by_argument(_FCNTL[column], 1, _FCNTL_LOCKS, ignored)
    if building:
        # One call could take the whole disk before anyone had looked. Tools write their files instead.
        steps += [_step(_IF_EQUAL, _FALLOCATE[column], if_false=1), _step(_RETURN, _FAIL_WITH | errno.EOPNOTSUPP)]
        # A build shares the network, and with it the desktop's abstract sockets.
        steps += _by_argument(_SOCKET[column], 0, (socket.AF_UNIX,), _step(_RETURN, _FAIL_WITH | errno.EACCES))
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _by_argument(call: int, argument: int, values: tuple[int, ...], verdict: bytes) -> list[bytes]:
    steps = [_step(_LOAD, _ARGUMENTS + 8 * argument)]
    for value in values:
        steps += [_step(_IF_EQUAL, value, if_false=1), verdict]
    steps.append(_step(_RETURN, _ALLOW))
    return [_step(_IF_EQUAL, call, if_false=len(steps)), *steps]


def _step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """Return one instruction of classic BPF. A jump counts the instructions to skip."""
    return pack("=HBBI", code, if_true, if_false, value)
