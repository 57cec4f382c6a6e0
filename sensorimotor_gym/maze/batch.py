"""Many copies of a maze, each in its own episode."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array, read_only
from sensorimotor_gym.batch import Batch
from sensorimotor_gym.compiling import Direct
from sensorimotor_gym.maze.atlas import Quarry, new_atlas
from sensorimotor_gym.maze.episodes import MARKED, Episode, Rules
from sensorimotor_gym.maze.layouts import Layouts
from sensorimotor_gym.maze.levels import Levels
from sensorimotor_gym.maze.motion import Compass, Turning
from sensorimotor_gym.maze.sensing import Cached
from sensorimotor_gym.maze.simulation import Agents, Simulation
from sensorimotor_gym.maze.stepping import reset_mazes, step_mazes

_OF_AN_EPISODE: dict[str, Callable[[Episode], Any]] = {
    "world": lambda episode: episode.build_world().frozen(),
    "layout": lambda episode: episode.course.maze.layout,
    "positions": lambda episode: read_only(episode.course.positions),
}


class MazeBatch(Batch):
    """Copies that draw their episodes, and compute their readings, in kernels.

    Attributes:
        run: What the kernels work on.
        first_observation: A view of the first copy's observation, for a batch of one.
    """

    def __init__(self, source: Layouts | Levels, count: int, step_limit: int) -> None:
        rules: Rules = source.rules
        noise, variance, slip, misread = rules.chances
        super().__init__(count, rules.sensor.space(source.shape, 0.0))
        goals: Any
        if isinstance(source, Levels):
            mazes, goals = [source.episode(0, MARKED).course.maze] * count, [()] * count
        else:
            mazes, goals = source.mazes, list(map(source.marked, range(len(source.mazes))))
        integers = (np.zeros(count, np.int64) for _ in range(4))
        agents = Agents._make([np.zeros((4, count)), *integers, np.zeros(count, bool)])
        numbers = noise * bool(variance), variance**0.5, slip, misread, rules.step_cost, step_limit
        atlas = new_atlas(mazes, goals, rules.sensor)
        sensor, headings = rules.sensor, rules.motion.n_headings
        if isinstance(source, Layouts) and isinstance(rules.motion, Compass | Turning):
            sensor = Cached.around(sensor, len(atlas.positions) * headings, self.copies.readings[0])
        self.run = Simulation(self.copies, agents, atlas, rules.motion, sensor, *numbers)
        self.first_observation = self.copies.readings[0].reshape(self._shape)
        self._source, self._part = source, _part_of(source)
        self._step, self._reset = Direct(step_mazes), Direct(reset_mazes)
        self._plans = np.full(count, None)  # The source of each episode that has options.

    def step(self, actions: Array) -> bool:
        """Steps each copy, or resets one that has ended. With a bad action it moves none."""
        self.copies.actions[...] = actions
        return self.advance()

    def advance(self) -> bool:
        """Does the same with the actions that are in the arrays already."""
        known: bool = self._step.call(self.run, self._part)
        return known

    def plan(self, mask: Array, options: Mapping[str, Any] | None) -> Any:
        """Returns the source of the episodes that have these options."""
        return self._source.with_options(options)

    def infos(self) -> dict[str, Array]:
        """Returns a new column for each key of the copies' infos."""
        copies, agents, source = self.copies, self.run.agents, self._source
        infos = {"state": agents.states.copy()}
        if source.rules.has_goal:
            infos["is_success"] = copies.terminated & copies.ended
        if source.label:
            infos[source.label] = agents.labels.copy()
        return infos

    def scene(self, n: int) -> Episode:
        """Returns a copy's episode."""
        copies, agents = self.copies, self.run.agents
        source = self._plans[n] if agents.has_options[n] else self._source
        goal, first = agents.goals.item(n), self.run.atlas.slots["first"].item(copies.variants[n])
        episode: Episode = source.episode(agents.labels.item(n), max(goal - first, MARKED))
        return episode

    def attribute(self, name: str) -> tuple[Any, ...] | None:
        """Returns an attribute of each copy, or None if they all have the single env's."""
        if name not in _OF_AN_EPISODE:
            return None
        episodes = list(map(self.scene, range(len(self.copies.rows))))
        values = {id(each): each for each in episodes}
        values = {key: _OF_AN_EPISODE[name](each) for key, each in values.items()}
        return tuple(values[id(each)] for each in episodes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.copies = self.run.copies
        self.first_observation = self.copies.readings[0].reshape(self._shape)

    def _reset_ended(self, plan: Any) -> None:
        if plan is self._source:
            self._reset.call(self.run, self._part)
            return
        chosen = self.copies.ended.copy()
        self._reset.call(self.run, _part_of(plan))
        self._plans[chosen], self.run.agents.has_options[chosen] = plan, True


def _part_of(source: Layouts | Levels) -> Any:
    if isinstance(source, Layouts):
        return source.ends
    return Quarry.of(source.plan, source.shape[0], source.rules.has_goal)
