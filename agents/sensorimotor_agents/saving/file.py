"""Writes and reads a NumPy archive of named arrays with a JSON header. Nothing is pickled."""

import contextlib
import io
import json
import os
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.files import replacing

FORMAT, VERSION = "sensorimotor-gym", 2
MAX_BYTES = 2**32


def write_file(
    path: str | os.PathLike[str], header: dict[str, Any], arrays: dict[str, Array]
) -> None:
    """Writes a file. An old one at `path` stays whole until the new one is."""
    text = json.dumps({"format": FORMAT, "version": VERSION} | header)
    arrays = arrays | {"header": np.frombuffer(text.encode(), np.uint8)}
    _check_size(sum(array.nbytes + 256 for array in arrays.values()), path)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            content = io.BytesIO()
            np.lib.format.write_array(content, array, allow_pickle=False)
            # A network's float32 numbers hardly shrink, and take long to try.
            packing = zipfile.ZIP_STORED if array.dtype == np.float32 else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getbuffer(), packing, 1)


def read_file(path: str | os.PathLike[str], kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """Returns the header and the arrays of a file that the class named `kind` saved.

    Raises:
        ValueError: If the file is cut short, foreign, newer, too large, or of another class.
    """
    foreign = ValueError(f"{path} is a foreign file, not a saved sensorimotor-gym learner")
    with open(path, "rb") as file:
        if not b"PK\x03\x04".startswith(file.read(4)):
            raise foreign
        with as_damage(path):
            archive = zipfile.ZipFile(file)
        _check_size(sum(entry.file_size for entry in archive.infolist()), path)
        if "header.npy" not in archive.namelist():
            raise foreign
        with as_damage(path):
            text = _read_array(archive, "header.npy").tobytes()
        try:
            header = json.loads(text)
            is_ours = header["format"] == FORMAT and type(header["version"]) is int
        except KeyError, RecursionError, TypeError, ValueError:
            raise foreign from None
        if not is_ours or header["version"] < 1:
            raise foreign
        if header["version"] > VERSION:
            raise ValueError(
                f"{path} has the newer format {header['version']}, and this release reads up to "
                f"{VERSION}; upgrade sensorimotor-gym"
            )
        if header.get("class") != kind:
            raise ValueError(f"{path} holds a {header.get('class')}, not a {kind}")
        with as_damage(path):
            return header, {
                n.removesuffix(".npy"): _read_array(archive, n) for n in archive.namelist()
            }


@contextlib.contextmanager
def as_damage(path: Any) -> Iterator[None]:
    """Makes a `ValueError` of whatever goes wrong while a file's content is taken in."""
    try:
        yield
    except Exception as error:  # Damaged bytes can make a parser raise nearly anything.
        cause = error if type(error) is ValueError else repr(error)
        raise ValueError(f"{path} is cut short or damaged: {cause}") from error


def _check_size(size: int, path: Any) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path}: {size:,} bytes of arrays are over the limit of {MAX_BYTES:,}")


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Reads the bytes first, so that their checksum is tested before anything is parsed."""
    return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
