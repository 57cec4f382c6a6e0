"""Saves a learner as one NumPy archive: its arrays, and a JSON header that says where they go.

Nothing is pickled. Loading builds only the classes in `_CLASSES`, and runs no code from the file.
"""

import importlib
import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.files import replacing

FORMAT, VERSION = "sensorimotor-gym", 1
MAX_BYTES = 2**32

_CLASSES = {
    name: f"sensorimotor_agents.{module}"
    for module, names in {
        "curiosity.experts": "ElmanExpert LocalExperts Networks",
        "curiosity.layers": "Layer",
        "curiosity.memory": "MemoryExperts",
        "curiosity.mind": "Mind Stance",
        "curiosity.network": "Memory",
        "curiosity.progress": "ErrorWindows WindowedProgress",
        "curiosity.reducible": "ReducibleError Trends",
        "curiosity.regions": "Gas GasRegions",
        "curiosity.tree": "ErrorRegions Tree",
        "episode": "Episode",
        "maps.belief.beam": "Beam",
        "maps.belief.map": "BeliefMap",
        "maps.belief.model": "Model",
        "maps.belief.review": "Reviewer",
        "maps.context": "Context",
        "maps.gng": "GNG GNGRule",
        "maps.graph": "Graph",
        "maps.growing": "Place",
        "maps.gwr": "GWR GWRRule",
        "maps.index": "Index",
        "maps.recent": "Recent",
        "maps.tgng": "TGNG TGNGRule",
        "maps.tmgwr": "TMGWR TMGWRRule",
        "planning.explorer": "Explorer",
        "planning.frontier": "Search",
        "planning.journey": "Journey",
        "planning.rewards": "Rewards",
        "planning.values": "Plan",
    }.items()
    for name in names.split()
}


def save(path: str | os.PathLike[str], kind: type, state: dict[str, Any]) -> None:
    """Writes a learner's attributes. An old file at `path` stays whole until the new one is."""
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "class": kind.__name__}
    text = json.dumps(header | {"state": {k: _encode(v, arrays) for k, v in state.items()}})
    _check_size(sum(array.nbytes for array in arrays.values()) + len(text), path)
    arrays["header"] = np.frombuffer(text.encode(), np.uint8)
    # The fastest level already packs the unused slots, which are most of what can be packed.
    packing: Any = {"compression": zipfile.ZIP_DEFLATED, "compresslevel": 1}
    with replacing(path) as file, zipfile.ZipFile(file, "w", **packing) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str], kind: type) -> dict[str, Any]:
    """Returns the attributes in a file that was saved by that class.

    Raises:
        ValueError: If the file is cut short, foreign, newer, too large, or of another class.
    """
    with open(path, "rb") as file:
        start = file.read(4)
        if not b"PK\x03\x04".startswith(start):
            raise ValueError(f"{path} is a foreign file, not a saved sensorimotor-gym learner")
        file.seek(0)
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(sum(entry.file_size for entry in archive.infolist()), path)
                header = _read_header(archive, path, kind)
                try:
                    return {k: _decode(v, archive) for k, v in header["state"].items()}
                except (AttributeError, KeyError, MemoryError, TypeError, ValueError) as error:
                    raise zipfile.BadZipFile(repr(error)) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError) as error:
            raise ValueError(f"{path} is cut short or damaged: {error}") from None


def _check_size(size: int, path: Any) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path}: {size:,} bytes of arrays are over the limit of {MAX_BYTES:,}")


def _read_header(archive: zipfile.ZipFile, path: Any, kind: type) -> Any:
    try:
        header = json.loads(_read_array(archive, "header").tobytes())
        version = int(header["version"]) if header["format"] == FORMAT else None
    except (KeyError, TypeError, ValueError):
        version = None
    if version is None:
        raise ValueError(f"{path} is a foreign file, not a saved sensorimotor-gym learner")
    if version > VERSION:
        raise ValueError(
            f"{path} has the newer format {version}, and this release reads up to {VERSION}; "
            "upgrade sensorimotor-gym"
        )
    if header.get("class") != kind.__name__:
        raise ValueError(f"{path} holds a {header.get('class')}, not a {kind.__name__}")
    return header


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        member.read()  # The checksum is only tested at the end.
    return np.require(array, requirements=["C", "W"])


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.uint64 | np.ndarray):
        arrays[name := f"array{len(arrays)}"] = np.asarray(value)
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.Generator):
        return {"generator": value.bit_generator.state}
    if type(value) in (list, tuple, dict):
        items = value.items() if isinstance(value, dict) else value
        return {type(value).__name__: [_encode(item, arrays) for item in items]}
    name = type(value).__name__
    if _CLASSES.get(name) != type(value).__module__:
        raise TypeError(f"only this project's own parts can be saved, and {name} is not one")
    fields = value._asdict() if hasattr(value, "_asdict") else value.__getstate__()
    return {"class": name, "fields": {k: _encode(v, arrays) for k, v in fields.items()}}


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case {"array": name}:
            return _read_array(archive, name)
        case {"scalar": name}:
            return _read_array(archive, name).flat[0]
        case {"generator": state}:
            generator = np.random.default_rng(0)
            generator.bit_generator.state = state
            return generator
        case {"class": name, "fields": encoded}:
            kind = getattr(importlib.import_module(_CLASSES[name]), name)
            fields = {key: _decode(item, archive) for key, item in encoded.items()}
            return kind(**fields) if issubclass(kind, tuple) else restore(kind, fields)
        case dict():
            ((name, items),) = value.items()
            containers: Any = {"list": list, "tuple": tuple, "dict": dict}
            return containers[name](_decode(item, archive) for item in items)
    return value


def restore(kind: type, fields: dict[str, Any]) -> Any:
    """Returns an object with these attributes."""
    made: Any = object.__new__(kind)
    getattr(made, "__setstate__", vars(made).update)(fields)
    return made
