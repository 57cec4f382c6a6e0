"""Saves a learner, and loads one through its constructor."""

import os
from typing import Any

import gymnasium as gym

from sensorimotor_agents.core.agent import Agent
from sensorimotor_agents.core.description import build_settings, describe, describe_settings
from sensorimotor_agents.core.motors import Motors, action_space_of
from sensorimotor_agents.core.sensors import Sensors
from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.planning.map_agent import MapAgent
from sensorimotor_agents.saving.agents import sync_agent
from sensorimotor_agents.saving.archive import Archive
from sensorimotor_agents.saving.curiosity import sync_curious_agent
from sensorimotor_agents.saving.extras import is_extra, read_extras, write_extras
from sensorimotor_agents.saving.file import as_damage, read_file, write_file
from sensorimotor_agents.saving.format_1 import from_format_1
from sensorimotor_agents.saving.maps import sync_map
from sensorimotor_agents.saving.planning import sync_map_agent
from sensorimotor_gym.checks import is_ours


def save(learner: Any, path: str | os.PathLike[str]) -> None:
    """Writes a map or an agent to one file."""
    archive = Archive()
    with learner._lock:
        settings = {
            k: v for k, v in describe_settings(learner).items() if not is_extra(type(learner), k)
        }
        if isinstance(learner, MapAgent):
            settings["map"] = describe(learner.map)
        for part in settings.values():
            if isinstance(part, dict) and "settings" not in part:
                name = part["class"]
                raise TypeError(
                    f"only this project's own parts can be saved, and {name} is not one"
                )
        _sync(archive, learner)
        header: dict[str, Any] = {"class": type(learner).__name__, "settings": settings}
        header["extra"] = write_extras(archive, learner)
        if isinstance(learner, MapAgent):
            header["map_extra"] = write_extras(archive, learner.map)
    write_file(path, header, archive.arrays)


def load_map(kind: type, path: str | os.PathLike[str]) -> Any:
    """Returns the map in a file."""
    header, archive = _open(kind, path)
    with as_damage(path):
        return _restore(kind, header, archive)


def load_agent(kind: type[Agent], path: str | os.PathLike[str], env: gym.Env[Any, Any]) -> Any:
    """Returns the agent in a file, in an env with as many sensors and the same actions."""
    header, archive = _open(kind, path)
    with as_damage(path):
        n_sensors = archive.integer("agent/n_sensors")
        levels = archive.integers("agent/motor_levels", (None,)).tolist()
    space = action_space_of(env)
    fits_box = isinstance(space, gym.spaces.Box) and len(levels) == space.low.size
    bins = levels if fits_box else None
    found = Sensors(env.observation_space).size, Motors(space, bins).levels.tolist()
    if found != (n_sensors, levels):
        raise ValueError(
            f"{path} is for {n_sensors} sensors and motors of {levels} levels, "
            f"but the env has {env.observation_space} and {space}"
        )
    with as_damage(path):
        header["settings"]["motor_bins"] = bins
        return _restore(kind, header, archive, env)


def _open(kind: type, path: str | os.PathLike[str]) -> tuple[dict[str, Any], Archive]:
    header, arrays = read_file(path, kind.__name__)
    if header["version"] == 1:
        with as_damage(path):
            header, arrays = from_format_1(header, arrays)
    return header, Archive(arrays)


def _restore(kind: Any, header: dict[str, Any], archive: Archive, *env: Any) -> Any:
    # The constructor of a user's subclass may take other arguments than the settings.
    base = next(
        c for c in kind.__mro__ if is_ours(c.__module__) or "__dataclass_fields__" in vars(c)
    )
    learner, settings = kind.__new__(kind), build_settings(header["settings"])
    extras = read_extras(archive, kind, header["extra"])
    for name, field in getattr(kind, "__dataclass_fields__", {}).items():
        if field.init and name in extras:
            settings[name] = extras.pop(name)
    base.__init__(learner, *env, **settings)
    _sync(archive, learner)
    for name, value in extras.items():
        setattr(learner, name, value)
    if header.get("map_extra"):
        vars(learner.map).update(read_extras(archive, type(learner.map), header["map_extra"]))
    return learner


def _sync(archive: Archive, learner: Any) -> None:
    if isinstance(learner, Agent):
        sync_agent(archive, learner)
    if isinstance(learner, CBIM):
        sync_curious_agent(archive, learner)
    elif isinstance(learner, MapAgent):
        sync_map_agent(archive, learner)
    else:
        sync_map(archive, learner)
