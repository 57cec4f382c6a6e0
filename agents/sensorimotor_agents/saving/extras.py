"""Saves the public attributes that a user, or a user's subclass, has added to a learner."""

import dataclasses
from typing import Any

import numpy as np

from sensorimotor_agents.saving.archive import Archive, require
from sensorimotor_gym.checks import is_ours

CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "dict": dict}


def write_extras(archive: Archive, learner: Any) -> dict[str, Any]:
    """Returns them as JSON values, having stored their arrays."""
    fields = dataclasses.fields(learner) if dataclasses.is_dataclass(learner) else ()
    names = [*vars(learner), *(field.name for field in fields)]
    return {n: encode(getattr(learner, n), archive) for n in names if is_extra(type(learner), n)}


def read_extras(archive: Archive, kind: type, encoded: dict[str, Any]) -> dict[str, Any]:
    """Returns the attributes, from what `write_extras` gave."""
    require(all(is_extra(kind, name) for name in encoded), "an added attribute has a name of ours")
    return {name: _decode(value, archive) for name, value in encoded.items()}


def is_extra(kind: type, name: str) -> bool:
    """Says whether an attribute is public, and none of this project's."""
    ours = (vars(base) for base in kind.__mro__ if is_ours(base.__module__))
    return not (
        name.startswith("_") or name == "num_timesteps" or any(name in each for each in ours)
    )


def encode(value: Any, archive: Archive) -> Any:
    """Returns a value as JSON, in which each container and array is tagged with its type."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) is np.ndarray and not value.dtype.hasobject:
        name = f"array{len(archive.arrays)}"
        archive.put("extra", **{name: value})
        return {"array": name}
    if type(value) not in CONTAINERS.values():
        raise TypeError(f"an added attribute holds a {type(value).__name__}, which cannot be saved")
    items = value.items() if isinstance(value, dict) else value
    return {type(value).__name__: [encode(item, archive) for item in items]}


def _decode(value: Any, archive: Archive) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return np.array(archive.arrays[f"extra/{content}"])
    return CONTAINERS[tag](_decode(item, archive) for item in content)
