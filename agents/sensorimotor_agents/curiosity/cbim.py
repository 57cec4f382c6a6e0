"""Category-Based Intrinsic Motivation.

From Ontiveros and Sutherland, "Robotic Curiosity and Memory".
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_agents.agent import Agent, check_env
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
from sensorimotor_agents.curiosity.mind import (
    COMMAND,
    ERROR,
    PROGRESS,
    REGION,
    SETTINGS,
    STATUS,
    Mind,
    Stance,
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
from sensorimotor_agents.curiosity.progress import WindowedProgress
from sensorimotor_agents.curiosity.regions import GasRegions
from sensorimotor_agents.motors import Motors
from sensorimotor_agents.streams import MAX_ACTIONS, check_breaks, check_observations
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.compiling import Direct
from sensorimotor_gym.draws import new_keys

MAX_CONTEXT = 16_384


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


class CBIM(Agent):
    """Divides what it senses and does into regions, and seeks those where it is learning fastest.

    It ignores the env's reward.

    Args:
        env: The env to learn in.
        window: The number of steps in a context. The paper's CBIM has 1.
        random_action_rate: The share of actions that are random. At 1 the agent is the control:
            the same learner with no curiosity.
        random_run: Above 1, half of the random actions come in runs of this length. A memory
            needs those to learn what happens while the agent looks elsewhere.
        candidates: How many actions are drawn and weighed at each step. By default half as many as
            there are, from 2 to 10.
        motor_bins: For a Box of actions, the number of levels of each motor. By default those that
            the space declares; with none, the motors are continuous.
        regions: By default `GasRegions()`.
        experts: By default `LocalExperts()`.
        progress: By default `WindowedProgress()`.
        history_size: How many of the latest steps `history` keeps.
        seed: Seeds the agent and the env's episodes.
    """

    _UNSAVED = (*Agent._UNSAVED, "_step", "_forecast")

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
        history_size: int = 100_000,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, Motors(check_env(env).action_space, motor_bins), seed)
        self.window = check_integer("window", window, 1, 64)
        self.random_action_rate = check_number("random_action_rate", random_action_rate, 0, 1)
        self.random_run = check_integer("random_run", random_run, 1, 10**6)
        if candidates is None:
            candidates = min(max(self.motors.count // 2, 2), 10) if self.motors.count else 10
        self.candidates = check_integer("candidates", candidates, 1, MAX_ACTIONS)
        self.history_size = check_integer("history_size", history_size, 1, 10**8)
        self.regions: Regions = check_part("regions", regions or GasRegions())
        self.experts: Experts = check_part("experts", experts or LocalExperts())
        self.progress: Part = check_part("progress", progress or WindowedProgress())

        motor_size = int(np.maximum(self.motors.levels, 1).sum())
        self._context_size = self.window * (self.sensors.size + motor_size)
        if self._context_size > MAX_CONTEXT:
            raise ValueError(
                f"a window of {window} makes contexts of {self._context_size} values, "
                f"and the limit is {MAX_CONTEXT}"
            )
        self._attach()
        self._mind = self._new_mind()
        self._stance = self._new_stance(self._generator)

    def forecast(self, observations: Any, actions: Any, episode_starts: Any = None) -> Array:
        """Returns, for each action, a guess at the flat observation after it. It learns nothing.

        `guesses[t]` is for `observations[t + 1]`, and depends on nothing after `actions[t]`.
        """
        readings = self.sensors.read_all(observations)
        commands = self.motors.commands(actions)
        starts = np.array(check_breaks(len(readings), len(commands), episode_starts))
        guesses = np.empty((len(commands), self.sensors.size))
        stance = self._new_stance(np.random.default_rng(0))
        self._forecast.call(self._mind, stance, readings, commands, starts, guesses)
        return guesses

    @property
    def history(self) -> History:
        """The error, progress, region and action of the latest steps, for plots."""
        return self.latest(self.history_size)

    def latest(self, steps: int, at_most: int | None = None) -> History:
        """Returns the end of `history`, or a sample of that many steps from all over it."""
        end = int(self._mind.settings["steps"][0])
        first = max(0, end - min(steps, self.history_size))
        if at_most is None or at_most >= end - first:
            numbers = np.arange(first, end)
        else:
            numbers = np.linspace(first, end - 1, at_most).astype(np.int64)
        rows = self._mind.history.take(numbers % self.history_size, axis=0)
        regions = rows[:, REGION].astype(np.int64)
        actions = self.motors.actions(rows[:, COMMAND:])
        return History(numbers, rows[:, ERROR], rows[:, PROGRESS], regions, actions)

    @property
    def n_regions(self) -> int:
        """The number of regions."""
        return len(self.region_centers)

    @property
    def region_centers(self) -> Array:
        """A typical context of each region: scaled sensors and one-hot actions, newest first."""
        return region_centers(self._mind.regions)

    def new_context(self) -> Stance:
        """Returns the context of a new stream, for `observe` and `choose`."""
        return self._new_stance(self._prediction_generator)

    def observe(
        self, context: Stance, observation: Any, action: Any, learn: bool = True
    ) -> tuple[float, float, int]:
        """Follows a stream of someone else's actions by one step.

        Args:
            context: The stream's context, from `new_context`.
            observation: What the env returned.
            action: The action that led to it, or None at the start of an episode.
            learn: Whether the agent may change.

        Returns:
            The error of the forecast and, with learning, the progress and the id of the region.
        """
        self._check_stance(context)
        if action is not None:
            if self.motors.is_plain:
                context.command[0] = self.motors.number(action)
            else:
                context.command[:] = self.motors.commands([action])
        orders = OBSERVE | LEARN * learn | BEGIN * (action is None)
        self._order(context, self.sensors.read(observation), orders)
        _, _, error, progress, region, _ = context.status.item()
        return error, progress, region

    def choose(self, context: Stance) -> Any:
        """Returns the action that curiosity would take next in a stream."""
        self._check_stance(context)
        return self._order(context, context.reading, CHOOSE)

    def _begin(self, observation: Any) -> Any:
        orders = BEGIN | OBSERVE | LEARN | CHOOSE
        return self._order(self._stance, self.sensors.read(observation), orders)

    def _advance(self, observation: Any, reward: Any, terminated: bool) -> Any:
        return self._order(self._stance, self.sensors.read(observation), OBSERVE | LEARN | CHOOSE)

    def _new_stream(self) -> Stance:
        return self.new_context()

    def _decide(self, stream: Stance, reading: Any, start: bool, deterministic: bool) -> Any:
        self._check_stance(stream)
        if deterministic:
            stream.status["key"] = stream.status["draws"] = 0
        elif not stream.status["key"][0]:
            stream.status["key"] = new_keys(self._prediction_generator, 1)
        orders = OBSERVE | CHOOSE | BEGIN * bool(start) | GREEDY * deterministic
        return self._order(stream, reading, orders)

    def _check_stance(self, stance: Any) -> None:
        if type(stance) is not Stance or stance.sizes != self._stance.sizes:
            raise ValueError("this state or context comes from another kind of agent, or env")

    def _order(self, stance: Stance, reading: Any, orders: int) -> Any:
        """Runs the kernel on a flat observation, and returns the action of the stream's command."""
        if getattr(reading, "shape", None) != stance.reading.shape:
            reading = check_observations([reading], self.sensors.size)[0]
        stance.reading[:] = reading
        while (number := self._step.call(self._mind, stance, orders)) < 0:
            if number == BAD_READING:
                check_observations([reading], self.sensors.size)  # This raises, naming the value.
            self._mind = self._mind._replace(regions=make_room(self._mind.regions))
        if self._actions is None:
            return self.motors.actions(stance.command[None])[0]
        return self._actions[number]

    def _new_mind(self) -> Mind:
        key = int(new_keys(self._generator, 1)[0])
        shape = Shape(self._context_size, self.sensors.size, self.regions.max_regions, key)
        # Only [0, 1] is trusted as a range: other bounds are often far wider than the readings.
        space = self.sensors.flat_space
        is_share = (space.low == 0) & (space.high == 1)
        choosing = self.random_action_rate, self.random_run, self.candidates
        return Mind(
            regions=build_part("regions", self.regions, shape),
            experts=build_part("experts", self.experts, shape),
            progress=build_part("progress", self.progress, shape),
            settings=np.array([(*choosing, 0)], SETTINGS),
            owners=np.full(shape.regions, -1, np.int64),
            ranges=np.where(is_share, [[0.0], [1.0]], [[np.inf], [-np.inf]]),
            levels=self.motors.levels,
            history=np.zeros((self.history_size, COMMAND + len(self.motors.levels))),
        )

    def _new_stance(self, generator: np.random.Generator) -> Stance:
        sensors = self.sensors.size
        motors = len(self.motors.levels)
        memory = self.experts.memory_size(sensors)
        return Stance(
            status=np.array([(new_keys(generator, 1)[0], 0, 0, 0, 0, 0)], STATUS),
            reading=np.zeros(sensors),
            command=np.zeros(motors),
            context=np.zeros(self._context_size),
            memory=np.zeros(memory),
            scratch=np.zeros((2, sensors)),
            candidate=np.zeros(motors),
            sizes=(sensors, motors, self._context_size, memory),
        )

    def _attach(self) -> None:
        super()._attach()
        self._step = Direct(take_step)
        self._forecast = Direct(forecast_stream)
