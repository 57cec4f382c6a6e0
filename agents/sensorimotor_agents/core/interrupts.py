"""Holds Ctrl-C back until a learner is whole again."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def postponed_interrupt(*, once: bool = False) -> Iterator[list[Any]]:
    """Notes Ctrl-C in the yielded list, and hands it to the usual handler on leaving.

    Args:
        once: Whether a second Ctrl-C acts at once, as it must where a user's code may hang.
    """
    interrupts: list[Any] = []
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield interrupts
        return

    def note(number: int, frame: Any) -> None:
        interrupts.append(frame)
        if once and len(interrupts) > 1:
            usual(number, frame)

    try:
        signal.signal(signal.SIGINT, note)
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupts:
        usual(signal.SIGINT, interrupts[0])
