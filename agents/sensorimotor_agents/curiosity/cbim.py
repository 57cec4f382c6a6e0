"""Category-Based Intrinsic Motivation.

From Ontiveros and Sutherland, "Robotic Curiosity and Memory".
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.agent import Agent
from sensorimotor_agents.core.streams import MAX_ACTIONS, check_breaks, check_observations
from sensorimotor_agents.curiosity.experts import LocalExperts
from sensorimotor_agents.curiosity.loop import (
    BAD_READING,
    BEGIN,
    CHOOSE,
    GREEDY,
    LEARN,
    OBSERVE,
    forecast_stream,
    take_step,
)
from sensorimotor_agents.curiosity.parts import (
    Experts,
    Part,
    Regions,
    Shape,
    build_part,
    check_part,
    make_room,
    region_centers,
)
from sensorimotor_agents.curiosity.planner import MapPlanner, NoPlan
from sensorimotor_agents.curiosity.progress import WindowedProgress
from sensorimotor_agents.curiosity.ranges import first_extremes
from sensorimotor_agents.curiosity.regions import GasRegions
from sensorimotor_agents.curiosity.replanning import refreshed
from sensorimotor_agents.curiosity.state import (
    COMMAND,
    ERROR,
    PROGRESS,
    REGION,
    SETTINGS,
    STATUS,
    AgentState,
    StreamArrays,
    StreamState,
    code_size,
)
from sensorimotor_gym.arrays import Array, locked, owned
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.rng import new_keys
from sensorimotor_gym.settings import guard_settings

_LEARN_AND_CHOOSE = OBSERVE | LEARN | CHOOSE
MAX_CONTEXT, MAX_SENSORS = 16_384, 4096
_MOST_ONE_HOT = 256
"""Where contexts would pass their limit, a motor with more levels is written as two digits."""


class History(NamedTuple):
    """The latest steps that an agent learned from, oldest first.

    Attributes:
        step: The number of the step.
        error: The Euclidean error of the forecast, with each sensor scaled to [0, 1].
        progress: The learning progress of the step's region.
        region: The id of that region.
        action: The action taken. For a motor with bins it is the middle of the bin.
    """

    step: Array
    error: Array
    progress: Array
    region: Array
    action: Array


@guard_settings()
class CBIM(Agent):
    """Divides what it senses and does into regions, and seeks those where it is learning fastest.

    It ignores the env's reward.

    Args:
        env: The env to learn in.
        window: The number of steps in a context. The paper's CBIM has 1.
        random_action_rate: The share of actions that are random. At 1 the agent is the control:
            the same learner with no curiosity. It may be assigned later, as may the next two.
        random_run: Above 1, half of the random actions come in runs of this length. A memory
            needs those to learn what happens while the agent looks elsewhere.
        candidates: How many actions are drawn and weighed at each step. By default half as many as
            there are, from 2 to 10.
        motor_bins: For a Box of actions, the number of levels of each motor. By default those that
            the space declares; with none, or at 0, a motor is continuous.
        regions: By default `GasRegions()`.
        experts: By default `LocalExperts()`.
        progress: By default `WindowedProgress()`.
        planner: `MapPlanner()` makes it look far ahead. By default it looks one step.
        history_size: How many of the latest steps `history` keeps.
        seed: Seeds the agent and the env's episodes.
    """

    _SETTINGS = (
        *("window", "random_action_rate", "random_run", "candidates", "motor_bins"),
        *("regions", "experts", "progress", "planner", "history_size", "seed"),
    )

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        window: int = 1,
        random_action_rate: float = 0.15,
        random_run: int = 1,
        candidates: int | None = None,
        motor_bins: int | Sequence[int] | None = None,
        regions: Regions | None = None,
        experts: Experts | None = None,
        progress: Part | None = None,
        planner: MapPlanner | None = None,
        history_size: int = 100_000,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, motor_bins, seed)
        if self.sensors.size > MAX_SENSORS:
            raise ValueError(
                f"an observation has {self.sensors.size} values, and a curious agent's limit is "
                f"{MAX_SENSORS}; reduce it with a wrapper such as ResizeObservation"
            )
        self.window = check_integer("window", window, 1, 64)
        self.history_size = check_integer("history_size", history_size, 1, 10**8)
        self.regions: Regions = check_part("regions", regions or GasRegions())
        self.experts: Experts = check_part("experts", experts or LocalExperts())
        self.progress: Part = check_part("progress", progress or WindowedProgress())
        if not isinstance(planner, MapPlanner | None):
            raise TypeError(f"planner must be MapPlanner() or None, got {planner!r:.80}")
        self.planner = planner

        self._bases, self._context_size = self._lay_out_contexts()
        self._state = self._new_state()
        self.random_action_rate = self._change_random_action_rate(random_action_rate)
        self.random_run = self._change_random_run(random_run)
        self.candidates = self._change_candidates(candidates)
        self._stream = self._new_stream(self._generator)
        self._write_command = self.motors.write_command
        self._sizes = self._stream._arrays.sizes

    @locked
    def forecast(self, observations: Any, actions: Any, episode_starts: Any = None) -> Array:
        """Returns, for each action, the flat observation expected after it. It learns nothing.

        Row t is for `observations[t + 1]`, and depends on nothing after `actions[t]`.
        """
        readings = self.sensors.read_all(observations)
        commands = self.motors.commands(actions)
        starts = np.array(check_breaks(len(readings), len(commands), episode_starts))
        forecasts = np.empty((len(commands), self.sensors.size))
        stream = self._new_stream(np.random.default_rng(0))._arrays
        forecast_stream(self._state, stream, readings, commands, starts, forecasts)
        return forecasts

    @property
    def history(self) -> History:
        """The error, progress, region and action of the latest steps, for plots."""
        return self.latest(self.history_size)

    @locked
    def latest(self, steps: int, at_most: int | None = None) -> History:
        """Returns the end of `history`, or a sample of that many steps from all over it."""
        end = int(self._state.settings["steps"][0])
        first = max(0, end - min(steps, self.history_size))
        if at_most is None or at_most >= end - first:
            numbers = np.arange(first, end)
        else:
            numbers = np.linspace(first, end - 1, at_most).astype(np.int64)
        rows = self._state.history.take(numbers % self.history_size, axis=0)
        regions = rows[:, REGION].astype(np.int64)
        actions = self.motors.actions(rows[:, COMMAND:])
        return History(numbers, rows[:, ERROR], rows[:, PROGRESS], regions, actions)

    @property
    def n_regions(self) -> int:
        """The number of regions."""
        return len(self.region_centers)

    @property
    @locked
    def region_centers(self) -> Array:
        """A typical context of each region: scaled sensors and one-hot actions, newest first."""
        return region_centers(self._state.regions)

    @locked
    def new_context(self) -> StreamState:
        """Returns the state of a new stream, for `observe` and `choose`."""
        return self._new_stream()

    def observe(
        self, context: StreamState, observation: Any, action: Any, learn: bool = True
    ) -> tuple[float, float, int]:
        """Follows a stream of someone else's actions by one step.

        Args:
            context: The stream's state, from `new_context`.
            observation: What the env returned.
            action: The action that led to it, or None at the start of an episode.
            learn: Whether the agent may change.

        Returns:
            The error of the forecast and, with learning, the progress and the id of the region.
        """
        arrays = self._arrays_of(context)
        orders = OBSERVE | (LEARN if learn else 0) | (BEGIN if action is None else 0)
        with self._lock:
            if action is not None:
                self._write_command(action, arrays.command)
            self._order(context, self._read(observation), orders)
            _, _, error, progress, region, *_ = arrays.status.item()
        return error, progress, region

    @locked
    def choose(self, context: StreamState) -> Any:
        """Returns the action that curiosity would take next in a stream."""
        return self._order(context, self._arrays_of(context).reading, CHOOSE)

    def _change_random_action_rate(self, value: Any) -> float:
        return self._put("random_action_rate", check_number("random_action_rate", value, 0, 1))

    def _change_random_run(self, value: Any) -> int:
        return self._put("random_run", check_integer("random_run", value, 1, 10**6))

    def _change_candidates(self, value: Any) -> int:
        if value is None:
            value = min(max(self.motors.count // 2, 2), 10) if self.motors.count else 10
        return self._put("candidates", check_integer("candidates", value, 1, MAX_ACTIONS))

    def _put[T](self, name: str, value: T) -> T:
        with self._lock:
            self._state.settings[name] = value
        return value

    def _begin(self, observation: Any) -> Any:
        return self._order(self._stream, self._read(observation), BEGIN | _LEARN_AND_CHOOSE)

    def _advance(self, observation: Any, reward: Any, terminated: bool, truncated: bool) -> Any:
        return self._order(self._stream, self._read(observation), _LEARN_AND_CHOOSE)

    def _decide(self, stream: StreamState, reading: Any, start: bool, deterministic: bool) -> Any:
        self._arrays_of(stream)
        orders = OBSERVE | CHOOSE | BEGIN * bool(start) | GREEDY * deterministic
        return self._order(stream, reading, orders)

    def _arrays_of(self, stream: Any) -> StreamArrays:
        if type(stream) is not StreamState or stream._arrays.sizes != self._sizes:
            raise ValueError("this state or context comes from another kind of agent, or env")
        return stream._arrays

    def _order(self, stream: StreamState, reading: Any, orders: int) -> Any:
        """Runs the kernel on a flat observation, and returns the action, if it chose one."""
        arrays = stream._arrays
        if getattr(reading, "shape", None) != arrays.reading.shape:
            reading = check_observations([reading], self.sensors.size)[0]
        arrays.reading[...] = reading
        while (number := stream._step.call(self._state, arrays, orders)) < 0:
            if number == BAD_READING:
                check_observations([reading], self.sensors.size)  # This raises, naming the value.
            self._state = self._state._replace(regions=make_room(self._state.regions))
            if self.planner:
                self._state = refreshed(self._state, self._context_size)
        if self._actions is not None:
            return self._actions[number]
        return self.motors.actions(arrays.command[None])[0, ...] if orders & CHOOSE else None

    def _lay_out_contexts(self) -> tuple[list[int], int]:
        """Returns each motor's base and the size of a context. One-hot is used wherever it fits."""
        levels = self.motors.levels.tolist()
        for bases in levels, [n if n <= _MOST_ONE_HOT else math.isqrt(n - 1) + 1 for n in levels]:
            step_size = self.sensors.size + sum(map(code_size, levels, bases, strict=True))
            if self.window * step_size <= MAX_CONTEXT:
                return bases, self.window * step_size
        raise ValueError(
            f"{self.sensors.size} sensors and the action take {step_size} values a step, so a "
            f"window of {self.window} makes contexts of {self.window * step_size}; the limit is "
            f"{MAX_CONTEXT}"
        )

    def _new_state(self) -> AgentState:
        key = int(new_keys(self._generator, 1)[0])
        n_regions = check_integer("max_regions", self.regions.max_regions, 1)
        shape = Shape(self._context_size, self.sensors.size, n_regions, key)
        space, levels = self.sensors.flat_space, np.array(self.motors.levels)
        extremes = first_extremes(space.low, space.high)
        return AgentState(
            regions=owned(build_part("regions", self.regions, shape)),
            experts=owned(build_part("experts", self.experts, shape)),
            progress=owned(build_part("progress", self.progress, shape)),
            plan=self.planner.build(shape.sensors, levels) if self.planner else NoPlan(),
            settings=np.zeros(1, SETTINGS),
            owners=np.full(shape.regions, -1, np.int64),
            ranges=extremes[1:3].copy(),
            extremes=extremes,
            levels=levels,
            bases=np.array(self._bases, np.int64),
            history=np.zeros((self.history_size, COMMAND + len(self._bases))),
        )

    def _new_stream(self, generator: np.random.Generator | None = None) -> StreamState:
        sensors, motors = self.sensors.size, len(self._bases)
        memory = self.experts.memory_size(sensors)
        key = new_keys(generator or self._prediction_generator, 1)[0]
        arrays = StreamArrays(
            status=np.array([(key, 0, 0, 0, 0, 0, 0, 0)], STATUS),
            reading=np.zeros(sensors),
            command=np.zeros(motors),
            context=np.zeros(self._context_size),
            memory=np.zeros(memory),
            scratch=np.zeros((2, sensors)),
            candidate=np.zeros(motors),
            sizes=(sensors, motors, self._context_size, memory),
        )
        return StreamState(arrays, take_step)
