"""The tasks of the benchmark. A change to any, or to how they are scored, is a new version."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from sensorimotor_gym.checks import check_choice

VERSION = 1
GROUPS = ("noise", "memory", "exploration", "vision", "generalisation")


class Task(NamedTuple):
    """A world with its settings, and a budget.

    Attributes:
        words: What the task asks, for a reader.
        test_settings: What differs in the episodes that are scored.
        steps: The steps that an agent may learn from.
    """

    name: str
    group: str
    env_id: str
    words: str
    settings: Mapping[str, Any] = {}
    test_settings: Mapping[str, Any] = {}
    steps: int = 50_000

    def make(self, for_test: bool = False) -> gym.Env[Any, Any]:
        """Returns the env to learn in, or the one to be scored in."""
        return gym.make(
            self.env_id, **{**self.settings, **(self.test_settings if for_test else {})}
        )


def _limit(steps: int) -> dict[str, Any]:
    return {"max_episode_steps": steps, "step_cost": 1 / steps}


TASKS = (
    Task(
        "noisy-position",
        "noise",
        "Maze15-noisy-v0",
        "Reach the goal from anywhere, with noise on every reading of the position.",
        {"start": "random", "noise_probability": 1.0, **_limit(200)},
    ),
    Task(
        "ranges-7",
        "noise",
        "Maze7-ranges-v0",
        "Find the goal by three noisy ranges, on a slippery floor.",
        _limit(100),
    ),
    Task(
        "rover",
        "noise",
        "Rover-v0",
        "Drive to the goal by twelve ranges, with an error in every move.",
        _limit(200),
    ),
    Task(
        "t-maze",
        "memory",
        "TMaze-v0",
        "Keep a cue for ten steps, and then take the arm that it named.",
        {"max_episode_steps": 100},
    ),
    Task(
        "symbol-room",
        "memory",
        "SymbolRoom-v0",
        "Find a cell in an open room from four symbols, of which a tenth are misread.",
    ),
    Task(
        "walls-15",
        "memory",
        "Maze15-aliased-v0",
        "Find a cell that is away from the walls, feeling only the walls.",
        {"start": "random", "goal": (3, 6), **_limit(100)},
    ),
    Task(
        "far-corner",
        "exploration",
        "Maze15-v0",
        "Reach the far corner of four rooms, by going forward and turning.",
        {"motion": "turning", **_limit(200)},
    ),
    Task(
        "long-way",
        "exploration",
        "RandomMaze-v0",
        "Reach the far corner of one maze of narrow passages, 21 cells wide.",
        {"size": 21, "num_levels": 1, "sensor": "position", "start": (1, 1), "goal": (21, 21)},
    ),
    Task(
        "camera-7",
        "vision",
        "Maze7-camera-v0",
        "Find the goal in four small rooms, from first-person pictures.",
        _limit(100),
    ),
    Task(
        "camera-15",
        "vision",
        "Maze15-camera-v0",
        "Find the goal in four large rooms, from first-person pictures.",
        _limit(200),
    ),
    Task(
        "new-levels",
        "generalisation",
        "RandomMaze-v0",
        "Learn in 200 mazes that are seen from above, and then solve others.",
        {"size": 7, "num_levels": 200, **_limit(50)},
        {"start_level": 200, "num_levels": 312},
    ),
    Task(
        "new-goals",
        "generalisation",
        "GoalMaze15-v0",
        "Go from any cell to any other. There are more pairs than episodes to learn from.",
        _limit(100),
    ),
)


def choose_tasks(names: str | Sequence[str] | None) -> list[Task]:
    """Returns the tasks with these names, groups or env ids; with None, all."""
    if names is None:
        return list(TASKS)
    names = [names] if isinstance(names, str) else list(names)
    if not names:
        raise ValueError("tasks is empty; name some tasks or groups, or pass None for all")
    known = [*GROUPS, *(task.name for task in TASKS)]
    for name in names:
        if name not in [task.env_id for task in TASKS]:
            check_choice("a task or group", name, known)
    return [task for task in TASKS if {task.name, task.group, task.env_id} & {*names}]
