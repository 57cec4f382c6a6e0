"""The maze environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.base import REMAKE
from sensorimotor_gym.checks import check_choice, check_integer
from sensorimotor_gym.env import WorldEnv
from sensorimotor_gym.maze.common import EpisodesInLayouts
from sensorimotor_gym.maze.episodes import Episode, Source
from sensorimotor_gym.maze.layout import Cell
from sensorimotor_gym.maze.motion import KEYS, MOTIONS
from sensorimotor_gym.rng import GOAL, LAYOUT, uniform
from sensorimotor_gym.settings import guard_settings
from sensorimotor_gym.world import Chances, World
lazy from sensorimotor_gym.batch import Batch
lazy from sensorimotor_gym.maze.batch import MazeBatch

SENSORS = ("position", "walls", "symbols", "ranges", "camera", "grid")
_LANES = np.array([LAYOUT, GOAL])


@guard_settings(REMAKE)
class MazeEnv(EpisodesInLayouts, WorldEnv):
    """A maze with a noisy sensor. The defaults are those of Ezenkwu and Starkey (section V-A).

    `info["state"]` is the true state, for metrics only.

    Args:
        layout: A path, a multi-line string, or rows as lists or an array. In text `#` is wall,
            `.` or a space is floor, `S` a start and `G` a goal. From a list of layouts, one is
            drawn for each episode. docs/data.md lists the other forms.
        legend: What a layout's marks or colours mean, as in `{"w": "wall", "b": "goal"}`.
        cell_size: The pixels from one cell of a picture to the next, where that cannot be seen.
        motion: With `"compass"`, actions 0 to 3 move up (y - 1), down, right and left. With
            `"turning"`, 0 moves forward, 1 turns left and 2 turns right.
        sensor: `"position"` reads `(x, y)`, one unit a cell from the top left, and any heading as
            a unit vector. `"walls"` reads flags for ahead, behind, right and left. `"symbols"`
            reads the symbol on the floor, `"ranges"` the distances to walls, `"camera"` a
            first-person picture, and `"grid"` the walls and the goal around the agent.
        n_symbols: The number of symbols.
        rays: The number of ranges.
        max_range: The most that a range reads, in cells.
        image_size: The side of a picture, in pixels.
        view_radius: How far a grid sees, in cells. By default the whole maze, up to 16.
        noise_probability: The share of readings that get Gaussian noise.
        noise_variance: The variance of that noise on each sensor. At 0 there is none. For pixels,
            the unit is their whole range.
        misread_probability: The share of readings replaced by that of a state drawn evenly.
        slip_probability: The chance that the action is replaced by one drawn evenly from all.
        start: An `(x, y)` in place of the layout's starts, or `"random"`. With no start at all,
            any cell that can reach the goal is one. Also an option of `reset`.
        goal: An `(x, y)` in place of the layout's goals, or `"random"`. Also an option of `reset`.
        task: `"goal"` pays 1 and terminates at a goal. `"explore"` has no goal, as in the paper.
        step_cost: What is taken from the reward of each step.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
    """

    def __init__(
        self,
        layout: Any = None,
        *,
        legend: Mapping[Any, str] | None = None,
        cell_size: float | None = None,
        motion: str = "compass",
        sensor: str = "position",
        n_symbols: int = 4,
        rays: int = 3,
        max_range: float = 3.0,
        image_size: int = 64,
        view_radius: int | None = None,
        noise_probability: float = 0.2,
        noise_variance: float = 0.0,
        misread_probability: float = 0.0,
        slip_probability: float = 0.0,
        start: Cell | str | None = None,
        goal: Cell | str | None = None,
        task: str = "goal",
        step_cost: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        self.motion = check_choice("motion", motion, list(MOTIONS))
        self.sensor = check_choice("sensor", sensor, SENSORS)
        self.n_symbols = check_integer("n_symbols", n_symbols, 1, 2**31)
        is_given = view_radius is not None
        self.view_radius = check_integer("view_radius", view_radius, 1, 64) if is_given else None
        self.rays, self.max_range, self.image_size = rays, max_range, image_size
        self.noise_probability, self.noise_variance = noise_probability, noise_variance
        self.misread_probability, self.slip_probability = misread_probability, slip_probability
        self.start, self.goal, self.task, self.step_cost = start, goal, task, step_cost
        self.legend, self.cell_size = legend, cell_size
        self.keys, self.key_help = KEYS[motion]
        space = self._bind(self._source_of(layout), MOTIONS[motion]())
        world = self._episode.build_world() if self._source.is_steady else self.world
        super().__init__(world, space, render_mode=render_mode)
        self._headings: int = self._rules.motion.n_headings
        self._usual_episode = self._episode
        # A subclass may give episodes other tables, which then are stepped as in any world.
        self._is_rewired = self.overrides_world_for
        is_table = isinstance(self._observations, np.ndarray)
        if self._is_rewired and not (is_table and self._source.is_steady):
            raise ValueError("world_for needs one layout, a fixed goal, and no camera or grid")
        if not is_table:
            self._sense = self._film if sensor == "camera" else self._read_grid

    def world_for(self, options: Mapping[str, Any] | None) -> World:
        """Returns the tables of an episode with these options, where no maze or goal is drawn."""
        source = self._source.with_options(options)
        if not source.is_steady:
            raise ValueError("each episode draws its tables; reset the env, and then read `world`")
        world: World = source.draw((0, 0, 0))[0].build_world() if options else self._default_world
        return world

    def make_batch(self, count: int, step_limit: int) -> Batch:
        """Returns compiled copies of this maze."""
        self.world.frozen()
        if self._is_rewired:
            return super().make_batch(count, step_limit)
        return MazeBatch(self._source, count, step_limit)

    def picture(self, scene: Any, trail: Sequence[Any], observation: Any) -> Any:
        """Returns the frame or the text of a moment, as the render mode asks."""
        if isinstance(scene, World):
            goals = np.flatnonzero(scene.terminal[:: self._headings]).tolist()
            scene = self._episode._replace(goals=tuple(goals))
        states = np.array(trail)
        ahead = self._rules.motion.directions[states % self._headings]
        poses = np.column_stack([scene.course.positions[states], ahead])
        return super().picture(scene, poses, observation)

    @property
    def scene_now(self) -> Any:
        """The present episode."""
        return self._world if self._is_rewired else self._episode

    def _source_of(self, layout: Any) -> Source:
        return self._read_layouts(layout)

    def _plan(self, options: Mapping[str, Any] | None) -> tuple[Any, Chances]:
        if self._is_rewired or (self._source.is_steady and not options):
            return super()._plan(options)
        return self._source.with_options(options), self._rules.chances

    def _begin(self, plan: Any, draw: float) -> int:
        if isinstance(plan, World):
            if self._episode is not self._usual_episode:
                self._enter(self._usual_episode)
            return super()._begin(plan, draw)
        draws = uniform(self._keys[0], self._block_start + self._tick + _LANES).tolist()
        episode: Episode
        episode, cell, heading = plan.draw((draw, *draws))
        self._enter(episode)
        course = episode.course
        self._own_tables = course.next_states, course.costs, episode.terminal
        self._use_tables(*self._own_tables)
        self._observations = course.readings(episode.goals)
        self._labels = ({"is_success": False} if episode.goals else {}) | episode.labels
        return int(cell * self._headings + heading)

    def _use(self, world: World) -> None:
        super()._use(world)
        self._labels |= self._episode.labels

    def _finish(self, entry: int, info: dict[str, Any]) -> float:
        if self._own_tables is None:
            return super()._finish(entry, info)
        info["is_success"] = True
        return 1 - self._rules.step_cost

    def _read_grid(self, state: int, tick: int) -> Array:
        reading: Array = self._observations.draw(state)
        return reading + self._noise[tick] if self._noisy[tick] else reading

    def _film(self, state: int, tick: int) -> Array:
        noise = (
            (self._keys.view(int).item(2), self._block_start + tick) if self._noisy[tick] else ()
        )
        picture: Array = self._observations.draw(state, *noise)
        return picture
