"""Reaching a Dask scheduler, or saying why it can't be reached."""

import asyncio
import logging
import math
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import trio

from arena.errors import ArenaError, InputError

T = TypeVar("T")
_CONNECT_SECONDS = 10
_TLS_SETTINGS = ", ".join(f"DASK_DISTRIBUTED__COMM__TLS__{name}" for name in ("CA_FILE", "CLIENT__CERT", "CLIENT__KEY"))


async def in_thread(call: Callable[[], T]) -> T:
    """Dask's client blocks. Cancelling doesn't wait for it."""
    return await trio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=trio.CapacityLimiter(math.inf))


def connect_client(address: str) -> Any:
    dask = _import_dask()
    arguments = _connection_arguments(dask, address)

    async def knock() -> None:
        await (await dask.comm.connect(address, timeout=_CONNECT_SECONDS, **arguments)).close()

    try:
        if not 0 <= dask.comm.get_address_host_port(address)[1] < 2**16:  # Some systems would wrap it round.
            raise ValueError("a port is at most 65535")
        # A Client that fails to start can take 20 s and a traceback to close, so try a bare connection first.
        asyncio.run(knock())
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Can't use {address!r} as a cluster: {error}. Write it as tcp://HOST:8786.") from None
    except OSError:
        also = f", and the certificates in {_TLS_SETTINGS}" if address.startswith("tls://") else ""
        raise ArenaError(
            f"No Dask scheduler answers at {address}. Check that it runs, and its address{also}."
        ) from None


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError('--cluster needs Dask. Install the extra, as with: pip install ".[cluster]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions.
    warnings.filterwarnings("ignore", "Sending large graph")  # The bots' files, once for each worker.
    return distributed


def _connection_arguments(dask: Any, address: str) -> dict[str, Any]:
    try:
        arguments: dict[str, Any] = dask.Security().get_connection_args("client")
    except (OSError, ValueError) as error:
        raise InputError(f"Can't load the TLS files named in {_TLS_SETTINGS}: {error}") from None
    if address.startswith("tls://") and arguments["ssl_context"] is None:
        raise InputError(f"A tls:// cluster needs your certificates. Set {_TLS_SETTINGS}.")
    return arguments
