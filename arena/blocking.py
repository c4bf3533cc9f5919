"""Plain code waits for async work here, whether it is in a script, a thread, a notebook or another event loop."""

import contextlib
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

import trio

T = TypeVar("T")
_POLL_SECONDS = 0.05


def run_in_own_thread(work: Callable[[], Awaitable[T]]) -> T:
    """Run the work under trio in a new thread, and return its result.

    Off the main thread, trio touches no signal handler. An interrupt cancels the work and waits for it to end.
    """
    outcome: Future[T] = Future()
    stop, ended = threading.Event(), threading.Event()

    async def main() -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(cancel_when_stopped, nursery.cancel_scope)
            try:
                outcome.set_result(await work())
            except Exception as error:
                outcome.set_exception(error)
            nursery.cancel_scope.cancel()

    async def cancel_when_stopped(scope: trio.CancelScope) -> None:
        while not stop.is_set():
            await trio.sleep(_POLL_SECONDS)
        scope.cancel()

    def run() -> None:
        try:
            trio.run(main)
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            ended.set()

    threading.Thread(target=run, name="arena", daemon=True).start()
    try:
        while not ended.wait(_POLL_SECONDS):  # A wait with no limit can miss a signal that another thread takes.
            pass
    finally:
        stop.set()
        with contextlib.suppress(KeyboardInterrupt):  # A second interrupt ends the wait, and the clean-up goes on.
            ended.wait()
    return outcome.result()
