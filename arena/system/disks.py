"""What kind of disk a file is on."""

from pathlib import Path

_LOCAL = {"apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "ufs", "xfs", "zfs"}


def is_local_disk(path: Path) -> bool:
    """False for a network share, and for any kind that isn't known to be local."""
    import psutil

    place = path.resolve()
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((mounts[folder] in _LOCAL for folder in (place, *place.parents) if folder in mounts), False)
