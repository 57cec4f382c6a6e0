"""Reads text, and writes files whole or not at all."""

import contextlib
import os
import re
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

_DRAFT = re.compile(r"\.[0-9a-f]{32}\.part")


def read_text(path: Path) -> str:
    """Returns a UTF-8 file's text."""
    with as_utf8(path):
        return path.read_text(encoding="utf-8-sig")


@contextlib.contextmanager
def as_utf8(path: Path) -> Iterator[None]:
    """Turns a failure to decode a file into advice on how to save it."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8 ({error})") from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yields a binary file that takes the place of `path` once it has been written in full.

    Drafts that killed processes have left in the same folder are removed.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(target.parent)
    with _new_draft(target.parent) as draft:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextlib.contextmanager
def _new_draft(folder: Path) -> Iterator[Path]:
    """Yields an empty file, locked to show that its writer is alive."""
    while True:
        draft = folder / f".{uuid.uuid4().hex}.part"
        try:
            with draft.open("xb") as holder:
                if sys.platform == "win32":
                    holder.close()  # An open file can be neither removed nor renamed there.
                else:
                    with contextlib.suppress(OSError):  # Some file systems have no locks.
                        fcntl.flock(holder, fcntl.LOCK_EX)
                if draft.exists():  # Else it was taken for abandoned before it was locked.
                    yield draft
                    return
        finally:
            draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for name in filter(_DRAFT.fullmatch, os.listdir(folder)):
            with contextlib.suppress(OSError), contextlib.ExitStack() as held:
                if sys.platform != "win32":
                    holder = held.enter_context((folder / name).open("rb"))
                    fcntl.flock(holder, fcntl.LOCK_SH | fcntl.LOCK_NB)
                (folder / name).unlink()
