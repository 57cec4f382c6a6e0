"""An agent that explores, maps and plans."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.agent import Agent, check_env
from sensorimotor_agents.maps.base import SensorimotorMap, check_map
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.maps.context import Context
from sensorimotor_agents.maps.graph import NONE
from sensorimotor_agents.maps.links import usual_target
from sensorimotor_agents.motors import DEFAULT_MOTOR_BINS, Motors
from sensorimotor_agents.planning.explorer import Explorer
from sensorimotor_agents.planning.journey import Journey
from sensorimotor_agents.planning.planner import Planner, Plans
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.streams import START
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_number
from sensorimotor_gym.rendering.screen import attach_overlay

_PERSISTENCE, _RAMBLE = 0.7, 20
_LEVEL_TO_EXPLOIT, _EPISODES_AN_EXPLORATION = 3, 4
_NODES_PLANNED_A_STEP = 8
_MISLED_HORIZON = 100
_TRUSTED, _UNTRUSTED, _UNSTEADY = 0.1, 0.2, 0.25
"""Shares of steps that the map did not foresee. From the first to the second it is followed ever
less often in exploring; from the third, a failed action is the way of this world, and no news."""


class MapAgent(Agent):
    """Learns a map and where reward is, and plans on the map from its belief.

    `learn` heads for what it has not tried. Once all has been tried twice, three episodes in four
    go for reward. `predict` always does, or goes to the goal given to `set_goal`.

    Args:
        env: The env to learn in.
        map: Any map with action links. By default a new `BeliefMap`.
        discount: The weight of a reward one step later.
        motor_bins: For a Box of actions, the number of levels of each motor. By default those that
            the space declares, or else 3.
        seed: Seeds the agent and the env's episodes.
    """

    _UNSAVED = (*Agent._UNSAVED, "_screen", "_latest", "_learning_planner", "_planner")

    def __init__(
        self,
        env: gym.Env[Any, Any],
        map: SensorimotorMap | None = None,
        *,
        discount: float = 0.99,
        motor_bins: int | Sequence[int] | None = None,
        seed: int | None = None,
    ) -> None:
        motors = Motors(check_env(env).action_space, motor_bins, DEFAULT_MOTOR_BINS)
        super().__init__(env, motors, seed)
        self.map = check_map(BeliefMap() if map is None else map, motors)
        if not self.map.has_action_links:
            raise ValueError(
                f"{type(map).__name__}'s links hold no actions, so it cannot be planned on; "
                "use BeliefMap, TMGWR or TGNG"
            )
        self._check_actions()
        self.discount = check_number("discount", discount, 0, 0.999999)
        self.goal: Array | None = None
        self._journey = Journey(self.map.new_context())
        self._explorer = Explorer(motors.count)
        self._rewards = Rewards(restarts=self.map.restarts)
        self._episodes = 0
        self._exploiting = False
        self._usual_target = NONE  # Where the last action has mostly led.
        self._misled = 0.0  # How often of late it has led elsewhere.
        self._paid_at = 0  # The step of the episode that was last rewarded.
        self._plans: Plans = {}
        self._plans_are_stale = False
        self._replan_at = 0
        self._attach()

    def set_goal(self, observation: Any) -> None:
        """Makes the agent head for the place that looks like `observation`; None, for reward."""
        self.goal = None if observation is None else self.sensors.read_all([observation])[0].copy()
        for planner in (self._planner, self._learning_planner):
            planner.goal = self.goal
            planner.plans.clear()

    @property
    def route(self) -> list[int]:
        """The ids of the nodes that the agent means to pass, after its latest step."""
        if self._latest is self._journey and not self._exploiting:
            return [node for node, _ in reversed(self._explorer.route)]
        return self._planner.route(self._latest)

    def render(self) -> Any:
        """Returns the env's frame with the map, the belief and the planned route on it."""
        frame = self.env.render()
        return self._paint(np.array(frame)) if isinstance(frame, np.ndarray) else frame

    def _attach(self) -> None:
        super()._attach()
        self._latest = self._journey
        # With a planner each, `predict` never changes what `learn` does next.
        settings = self.map, self._rewards, self.motors.count, self.discount, self.goal
        self._planner = Planner(*settings, plans={})
        self._learning_planner = Planner(*settings, plans=self._plans)
        self._screen = attach_overlay(self.env, self, self._paint)

    def _check_actions(self) -> None:
        if self.map.actions_seen > self.motors.count:
            raise ValueError(
                f"the map has {self.map.actions_seen} actions, the env {self.motors.count}"
            )

    def _run(self, steps: int, interrupts: list[int]) -> None:
        self._check_actions()  # The map may have learned elsewhere since.
        super()._run(steps, interrupts)

    def _begin(self, observation: Any) -> Any:
        self._episodes += 1
        explored = self._explorer.level >= _LEVEL_TO_EXPLOIT and not self.map.has_unsplit_places
        self._exploiting = explored and self._episodes % _EPISODES_AN_EXPLORATION > 0
        self._learn(self.sensors.read(observation), START, 0.0, False)
        return self._choose()

    def _advance(self, observation: Any, reward: Any, terminated: bool) -> Any:
        if not math.isfinite(reward := float(reward)):
            raise ValueError(f"the env's reward must be a finite number, got {reward}")
        self._learn(self.sensors.read(observation), self._journey.action, reward, bool(terminated))
        return self._choose()

    def _new_stream(self) -> Journey:
        return Journey(Context(NONE))

    def _decide(self, stream: Journey, reading: Any, start: bool, deterministic: bool) -> Any:
        if not self.map.n_nodes:
            raise ValueError("this MapAgent has learned nothing yet; call learn first")
        self._follow(stream, reading, start, False)
        action = self._planner.best_action(stream)
        if action is None:
            # With no way known it wanders; deterministically, by the number of the step.
            generator = self._prediction_generator
            action = self._wander(
                stream, np.random.default_rng(stream.steps) if deterministic else generator
            )
        return self._take(stream, action)

    def _follow(self, journey: Journey, reading: Any, start: bool, learn: bool) -> None:
        journey.follow(self.map, reading, start, learn, steady=self._misled < _UNSTEADY)
        self._latest = journey

    def _learn(self, reading: Any, arrival: int, reward: float, ended: bool) -> None:
        journey = self._journey
        start = arrival == START
        source = journey.node
        usual = NONE if start else self._usual_target
        self._follow(journey, reading, start, True)
        if NONE not in (source, usual, journey.node):
            self._misled += ((journey.node != usual) - self._misled) / _MISLED_HORIZON
        if start or reward > 0:
            self._paid_at = journey.steps
        self._planner.plans.clear()
        if start or not self._exploiting or journey.node not in (usual, NONE):
            self._plans_are_stale = True
        if self._rewards.restarts != self.map.restarts:  # The map's nodes are all new.
            self._explorer = Explorer(self.motors.count)
            self._misled = 0.0
            self._plans.clear()
        self._rewards.learn(self.map, reading, (source, arrival, journey.node), reward, ended)

    def _choose(self) -> Any:
        journey = self._journey
        action = self._exploit() if self._exploiting else None
        if action is None:
            action = self._explore()
        if action is None:
            action = self._wander(journey, self._generator)
        self._usual_target = NONE
        if journey.guesses:
            self._usual_target = usual_target(self.map.graph, journey.guesses[0][0], action)
        return self._take(journey, action)

    def _exploit(self) -> int | None:
        nodes = self.map.n_nodes
        if self._journey.steps >= self._paid_at + 2 * nodes:
            self._exploiting = False  # A route that has not paid by now is going round in circles.
            return None
        # A plan takes time in proportion to the map, so a larger one is planned on less often.
        if self._plans_are_stale and self.num_timesteps >= self._replan_at:
            self._plans.clear()
            self._plans_are_stale = False
            self._replan_at = self.num_timesteps + nodes // _NODES_PLANNED_A_STEP
        return self._learning_planner.best_action(self._journey)

    def _explore(self) -> int | None:
        guesses = self._journey.guesses
        chance = self._generator.random()
        if self.map.has_unsplit_places and not self._explorer.route:
            # Telling places apart takes varied paths through them, so each route ends in a ramble.
            trusted = chance < 1 / _RAMBLE
        else:
            # A map that often misleads, as where places look alike, is no guide to what is untried.
            trusted = chance > (self._misled - _TRUSTED) / (_UNTRUSTED - _TRUSTED)
        if not (trusted and guesses and guesses[0][1] > 0.5):
            return None
        graph, ends = self.map.graph, self._rewards.ends
        return self._explorer.next_action(graph, guesses[0][0], ends, self._journey.action)

    def _wander(self, journey: Journey, generator: np.random.Generator) -> int:
        persist = generator.random() < _PERSISTENCE
        return journey.action if persist else int(generator.integers(self.motors.count))

    def _take(self, journey: Journey, action: int) -> Any:
        journey.action = action
        if self._screen is not None and self._screen.owner is self:
            self.env.render()
        return self._actions[action]

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.maps import paint_map

        caption = f"{self.map.n_nodes} nodes; belief in black, route in green"
        guesses = self.map.guesses(self._latest.context)
        return paint_map(frame, self.env, self.map, guesses, caption, self.route if guesses else [])
