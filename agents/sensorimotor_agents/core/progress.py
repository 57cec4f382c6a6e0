"""A progress bar for a long call."""

import contextlib
from collections.abc import Callable, Iterator

lazy from rich.progress import Progress


@contextlib.contextmanager
def progress(title: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function that moves a progress bar on by some steps."""
    if not shown:
        yield lambda _: None
        return
    with Progress() as bar:
        task = bar.add_task(title, total=total)
        yield lambda steps: bar.advance(task, steps)
