"""Control groups, from files laid out as the kernel has them."""

from pathlib import Path

import pytest

from arena import system
from arena.system import host
from arena.system.usage import ControlGroups
from tests.support import write


def groups(membership, mounts, files):
    write("proc/cgroup", membership)
    lines = [
        f"30 20 0:5 {root} {Path(at).resolve()} rw shared:4 - {kind} none rw,{own}" for root, at, kind, own in mounts
    ]
    write("proc/mountinfo", "\n".join(["20 1 8:1 / / rw - ext4  rw", *lines]))
    for name, text in files.items():
        write(name, text + "\n")
    return ControlGroups(Path("proc"))


def version_2(**files):
    files = {name.replace("_", "/").replace("/max", ".max"): text for name, text in files.items()}
    return groups("0::/pod/box\n", [("/", "v2", "cgroup2", "nsdelegate")], files)


def test_the_tightest_limit_of_any_group_above_counts():
    found = version_2(
        v2_pod_cpu_max="200000 100000",
        v2_pod_box_cpu_max="800000 100000",
        v2_pod_memory_max="max",
        v2_pod_box_memory_max="1048576",
    )
    write("v2/pod/cpu.stat", "usage_usec 9\nthrottled_usec 1500000\n")
    assert (found.cores, found.memory, found.throttled()) == (2, 2**20, 1.5)


def test_version_1_as_a_container_mounts_it():
    mounts = [("/docker/a", "cpu", "cgroup", "cpu,cpuacct"), ("/docker/a", "memory", "cgroup", "memory")]
    files = {"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "100000"}
    files |= {"cpu/cpu.stat": "throttled_time 2000000000", "memory/memory.limit_in_bytes": "4096"}
    found = groups("4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n", mounts, files)
    assert (found.cores, found.memory, found.throttled()) == (1.5, 4096, 2)
    write("cpu/cpu.cfs_quota_us", "-1")
    assert ControlGroups(Path("proc")).cores is None


def test_a_system_with_no_control_groups_has_no_limits():
    found = ControlGroups(Path("nothing"))
    assert (found.cores, found.memory, found.throttled()) == (None, None, 0)


@pytest.mark.parametrize(("quota", "jobs"), [("200000", 2), ("250000", 2), ("50000", 1), ("max", 16), ("9900000", 16)])
def test_jobs_and_memory_follow_the_container(monkeypatch, quota, jobs):
    found = version_2(v2_cpu_max=f"{quota} 100000", v2_memory_max="1048576")
    for module in (system, host):
        monkeypatch.setattr(module, "own_groups", lambda: found)
    monkeypatch.setattr(host, "usable_cores", lambda: list(range(16)))
    assert (system.default_jobs(), host.usable_memory()) == (jobs, 2**20)
