"""What the envs that take a layout share: the present episode, and its pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array, read_only
from sensorimotor_gym.base import BaseEnv, Painter
from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.maze.episodes import Episode, Source, rules_of
from sensorimotor_gym.maze.layout import Layout
from sensorimotor_gym.maze.layouts import Layouts
from sensorimotor_gym.maze.text import maze_text
from sensorimotor_gym.settings import derived, guard_settings
lazy from sensorimotor_gym.rendering.maze import MazePainter

_OPTION = "pass it to gym.make, or to reset(options=...)"
_RELAYOUT = "call gym.make again with layout=..."


@guard_settings(None, start=_OPTION, goal=_OPTION)
class EpisodesInLayouts(BaseEnv):
    """An env whose episodes each have a maze and goals."""

    sensor: str
    task: str
    start: Any
    goal: Any
    legend: Any
    cell_size: float | None
    _episode: Episode
    _world: Any
    _positions: Array | None

    @derived(_RELAYOUT)
    def layout(self) -> Layout:
        """The cells and walls of the present episode."""
        return self._episode.course.maze.layout

    @derived(_RELAYOUT)
    def positions(self) -> Array:
        """The `(x, y)` of each state's cell, in the present episode."""
        if self._positions is None:
            self._positions = read_only(self._episode.course.positions)
        return self._positions

    @derived("give gym.make the setting")
    def world(self) -> Any:
        """The tables of the present episode, which are built when first asked for."""
        if self._world is None:
            self._world = self._episode.build_world().frozen()
        return self._world

    @property
    def scene_now(self) -> Episode:
        """The present episode."""
        return self._episode

    @property
    def draws_scenes(self) -> bool:
        """Whether the maze or the goal is drawn anew for each episode."""
        return not self._source.is_steady

    @property
    def floor_plan(self) -> Painter | None:
        """The painter, if readings are places in its picture, for a map to be drawn there."""
        return self.painter if self.sensor in ("position", "pose") else None

    def make_painter(self) -> Painter:
        """Returns the painter of these mazes."""
        return MazePainter(self._source.shape, self._rules)

    def describe(self, scene: Any, trail: Sequence[Any], observation: Any, /) -> str:
        """Returns the maze as text."""
        return maze_text(scene, np.array(trail), observation)

    def _read_layouts(self, layout: Any) -> Layouts:
        """Gaps in an outer wall are the ends only where nothing else gives a goal."""
        wants_ends = self.task == "goal" and self.goal is None
        return Layouts(layout, legend=self.legend, cell_size=self.cell_size, wants_ends=wants_ends)

    def _bind(self, source: Source, motion: Any) -> Any:
        """Checks the stored settings, and returns the space of readings."""
        check_choice("task", self.task, ["goal", "explore"])
        self._source: Any = source
        self._rules = rules = rules_of(self, motion, source)
        source.bind(rules, self.start, self.goal)
        self._episode, self._world, self._positions = source.draw((0.0, 0.0, 0.0))[0], None, None
        return rules.sensor.space(source.shape, rules.chances.noise_variance**0.5)

    def _enter(self, episode: Episode) -> None:
        """Makes an episode the present one."""
        if episode.course is not self._episode.course:
            self._positions = None
        self._episode, self._world = episode, None
