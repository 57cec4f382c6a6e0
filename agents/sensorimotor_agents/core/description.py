"""Describes a learner or a part by its public name and settings, in plain JSON values."""

import dataclasses
from typing import Any

import numpy as np

import sensorimotor_agents

_BUILDABLE = frozenset(
    """BeliefMap GNG GWR TGNG TMGWR CBIM FixWinCBIM MemoryCBIM MonoCBIM ElmanExpert ErrorRegions
    GasRegions LocalExperts MapPlanner MemoryExperts ReducibleError WindowedProgress""".split()  # noqa: SIM905
)


def describe(value: Any) -> Any:
    """Returns a setting as JSON values. Of a user's own class, only the name is told."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [describe(item) for item in value]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    name = type(value).__name__
    if name not in _BUILDABLE or getattr(sensorimotor_agents, name) is not type(value):
        return {"class": name}
    return {"class": name, "settings": describe_settings(value)}


def describe_settings(value: Any) -> dict[str, Any]:
    """Returns the keyword arguments that make a learner or a part anew, as JSON values."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
    else:
        names = value._SETTINGS
    return {name: describe(getattr(value, name)) for name in names}


def build(description: Any, *arguments: Any) -> Any:
    """Returns a new learner or part, from what `describe` gave. It has learned nothing."""
    if not isinstance(description, dict):
        return description
    name = description.get("class")
    if name not in _BUILDABLE or "settings" not in description:
        raise ValueError(f"{name} is not one of this project's classes, so it cannot be made again")
    return getattr(sensorimotor_agents, name)(*arguments, **build_settings(description["settings"]))


def build_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Returns keyword arguments, from what `describe_settings` gave."""
    return {name: build(value) for name, value in settings.items()}
