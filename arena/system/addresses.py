"""This machine's network addresses."""

import socket


def own_addresses() -> list[str]:
    import psutil

    found = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
    return [entry.address.partition("%")[0] for entry in found if entry.family in (socket.AF_INET, socket.AF_INET6)]
