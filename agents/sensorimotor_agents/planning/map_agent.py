"""An agent that explores, maps and plans."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.agent import Agent, check_env
from sensorimotor_agents.maps.base import Context, SensorimotorMap
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.maps.graph import NONE, live_slots
from sensorimotor_agents.maps.recent import MOST_KEPT_VALUES, Recent
from sensorimotor_agents.maps.stream import START
from sensorimotor_agents.planning.explorer import Explorer
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.values import Plan, make_plan
from sensorimotor_agents.spaces import Motors
from sensorimotor_agents.wrappers.followers import DEFAULT_MOTOR_BINS, check_map
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_number
from sensorimotor_gym.rendering.screen import Screen

_SURE = 0.9
_FAILURES_THAT_BLOCK = 3
_PERSISTENCE, _RAMBLE = 0.7, 20
_LEVEL_TO_EXPLOIT, _EPISODES_AN_EXPLORATION = 3, 4


@dataclass
class Journey:
    """Where one stream stands, and what it has found that the map does not know yet.

    Attributes:
        context: Its context in the map.
        node: The id of its node if that is known for sure, or else NONE.
        action: The last action taken.
        expected: The id of the node that the action should lead to, or NONE.
        failures: For a node and an action, how often in a row it has not led there.
        steps: The steps taken in this episode.
    """

    context: Context
    node: int = NONE
    action: int = 0
    expected: int = NONE
    failures: dict[tuple[int, int], int] = field(default_factory=dict)
    steps: int = 0

    @property
    def blocked(self) -> tuple[tuple[int, int], ...]:
        """The actions that it plans round."""
        return tuple(sorted(k for k, n in self.failures.items() if n >= _FAILURES_THAT_BLOCK))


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
        if self.map.actions_seen > motors.count:
            raise ValueError(f"the map has {self.map.actions_seen} actions, the env {motors.count}")
        self.discount = check_number("discount", discount, 0, 0.999999)
        self.goal: Array | None = None
        self._journey = Journey(self.map.new_context())
        self._explorer, self._rewards = Explorer(motors.count), Rewards()
        self._kept: Recent | None = None
        self._restarts, self._episodes, self._exploiting = self.map.restarts, 0, False
        self._misled, self._paid_at = 0.0, 0
        self._plans: dict[tuple[tuple[int, int], ...], Plan] = {}
        self._attach()

    def _attach(self) -> None:
        super()._attach()
        self._latest = self._journey
        human = self.env.render_mode == "human"
        self._screen = getattr(self.env.unwrapped, "screen", None) if human else None
        if isinstance(self._screen, Screen):
            self._screen.add_overlay(self, self._paint)

    def set_goal(self, observation: Any) -> None:
        """Makes the agent head for the place that looks like `observation`; None, for reward."""
        self.goal = None if observation is None else self.sensors.read_all([observation])[0].copy()
        self._plans.clear()

    @property
    def route(self) -> list[int]:
        """The ids of the nodes that the agent means to pass, after its latest step."""
        journey, ids = self._latest, self.map.graph.nodes["id"]
        if journey is self._journey and not self._exploiting:
            return [node for node, _ in reversed(self._explorer.route)]
        plan, slots = (
            self._plan(journey),
            [slot for slot, _ in self.map.guesses(journey.context)[:1]],
        )
        seen, goals = set(slots), self._goal_slots()
        while slots and plan.worth[slots[-1]].any() and (goals is None or slots[-1] not in goals):
            slot = plan.leads_to[slots[-1], plan.worth[slots[-1]].argmax()]
            if slot == NONE or slot in seen:
                break
            slots.append(slot)
            seen.add(slot)
        return list(ids[slots].tolist())

    def render(self) -> Any:
        """Returns the env's frame with the map, the belief and the planned route on it."""
        frame = self.env.render()
        return self._paint(np.array(frame)) if isinstance(frame, np.ndarray) else frame

    def _begin(self, observation: Any) -> Any:
        self._episodes += 1
        explored = self._explorer.level >= _LEVEL_TO_EXPLOIT and not self.map.has_unsplit_places
        self._exploiting = explored and self._episodes % _EPISODES_AN_EXPLORATION > 0
        self._learn(self.sensors.read(observation), None, 0.0, False)
        return self._choose()

    def _advance(self, observation: Any, reward: Any, terminated: bool) -> Any:
        reading, action = self.sensors.read(observation), self._journey.action
        self._learn(
            reading, action, check_number("reward", float(reward), -np.inf), bool(terminated)
        )
        return self._choose()

    def _new_stream(self) -> Journey:
        return Journey(Context(NONE))

    def _decide(self, stream: Journey, reading: Any, start: bool, deterministic: bool) -> Any:
        if not self.map.n_nodes:
            raise ValueError("this MapAgent has learned nothing yet; call learn first")
        self._follow(stream, reading, None if start else stream.action, False)
        action = self._exploit(stream)
        if action is None:
            # With no way known it wanders; deterministically, by the number of the step.
            seeded = np.random.default_rng(stream.steps)
            action = self._wander(stream, seeded if deterministic else self._prediction_generator)
        return self._take(stream, action)

    def _follow(self, journey: Journey, reading: Any, action: int | None, learn: bool) -> None:
        """Moves a journey on by one observation, and notes whether the action did as expected."""
        node = self.map.step(journey.context, reading, action, learn)
        guesses = self.map.guesses(journey.context)
        node = node if guesses and guesses[0][1] > _SURE else NONE
        journey.steps += 1
        if action is None:
            journey.failures, journey.steps = {}, 0
        elif NONE not in (journey.node, journey.expected, node):
            pair, failed = (journey.node, action), node != journey.expected
            count = journey.failures.pop(pair, 0) + 1
            if failed and self._misled < 0.25:  # Else failures are the way of this world.
                journey.failures[pair] = count
        journey.node, journey.expected, self._latest = node, NONE, journey

    def _learn(self, reading: Any, action: int | None, reward: float, ended: bool) -> None:
        journey, source = self._journey, self._journey.node
        expected = NONE if action is None else self.map.usual_target(journey.context, action)
        self._follow(journey, reading, action, True)
        if NONE not in (source, expected, journey.node):
            self._misled += ((journey.node != expected) - self._misled) / 100
        if action is not None and journey.node != NONE:
            self._rewards.record(source, action, journey.node, reward, ended)
            if ended:
                self._explorer.forget_ends()
        if action is None or reward > 0:
            self._paid_at = journey.steps
        self._keep(reading, action, reward, ended)
        if action is None or not self._exploiting or journey.node not in (expected, NONE):
            self._plans.clear()
        if len(self._rewards.arrivals) > 2 * self.map.n_nodes + 64:
            self._rewards.keep(self.map.node_ids)

    def _keep(self, reading: Any, action: int | None, reward: float, ended: bool) -> None:
        """Keeps steps while the map may renumber its nodes, and then finds the rewards again."""
        if self._kept is None or self._kept.size * self.sensors.size > MOST_KEPT_VALUES:
            self._kept = Recent(self.sensors.size + 2)
        row = np.append(reading, (reward, ended))
        self._kept.extend(row[None], np.array([START if action is None else action]), 0)
        if self._restarts != self.map.restarts:
            self._restarts, self._misled = self.map.restarts, 0.0
            self._explorer, self._rewards = Explorer(self.motors.count), Rewards()
            self._plans.clear()
            rows, arrivals, _ = self._kept.by_stream()
            belief = self.map.belief(rows[:, :-2], arrivals[1:].clip(0), arrivals == START)
            sure = belief.max(axis=1).toarray() > _SURE
            nodes = np.where(sure, self.map.node_ids[belief.argmax(axis=1)], NONE).tolist()
            steps = zip(
                nodes, arrivals[1:].tolist(), nodes[1:], *rows[1:, -2:].T.tolist(), strict=False
            )
            for step in steps:
                if step[1] != START and step[2] != NONE:
                    self._rewards.record(*step)
        if not self.map.may_restart:
            self._kept = None

    def _choose(self) -> Any:
        journey, generator = self._journey, self._generator
        # A route that has not paid by now is going round in circles.
        self._exploiting &= journey.steps < self._paid_at + 2 * self.map.n_nodes
        action = self._exploit(journey) if self._exploiting else None
        # A map that often misleads, as where places look alike, is no guide to what is untried.
        trusted = generator.random() > 10 * (self._misled - 0.1)
        # Telling places apart takes varied paths through them, so each route ends in a ramble.
        if self.map.has_unsplit_places and not self._explorer.route:
            trusted = generator.random() < 1 / _RAMBLE
        if action is None and trusted:
            guesses = self.map.guesses(journey.context)
            if guesses and guesses[0][1] > 0.5:
                place = self.map.graph, guesses[0][0], self._rewards, journey.action
                action = self._explorer.next_action(*place)
        return self._take(journey, self._wander(journey, generator) if action is None else action)

    def _exploit(self, journey: Journey) -> int | None:
        """Returns the action worth most under the belief, or None if all are worth the same."""
        plan, guesses = self._plan(journey), self.map.guesses(journey.context)
        worth = sum(
            (chance * plan.worth[slot] for slot, chance in guesses), np.zeros(self.motors.count)
        )
        if worth.max() == worth.min():
            journey.failures = {} if guesses else journey.failures
            return None
        action = int(worth.argmax())
        target = plan.leads_to[guesses[0][0], action]
        journey.expected = NONE if target == NONE else int(self.map.graph.nodes["id"][target])
        return action

    def _wander(self, journey: Journey, generator: np.random.Generator) -> int:
        persist = generator.random() < _PERSISTENCE
        return journey.action if persist else int(generator.integers(self.motors.count))

    def _take(self, journey: Journey, action: int) -> Any:
        journey.action = action
        if isinstance(self._screen, Screen) and self._screen.owner is self:
            self.env.render()
        return self._actions[action]

    def _plan(self, journey: Journey) -> Plan:
        graph, blocked = self.map.graph, journey.blocked
        plan = self._plans.get(blocked)
        if plan is None or len(plan.worth) != len(graph.nodes):
            if len(self._plans) > 64:
                self._plans.clear()
            settings = self.motors.count, self.discount, self._goal_slots(), blocked
            plan = self._plans[blocked] = make_plan(graph, self._rewards, *settings)
        return plan

    def _goal_slots(self) -> Array | None:
        """Returns the node nearest to the goal, with any that look just like it."""
        if self.goal is None:
            return None
        gaps = np.linalg.norm((self.map.prototypes - self.goal) * self.map.graph.gains, axis=1)
        slots: Array = live_slots(self.map.graph)[gaps < gaps.min() + 0.05]
        return slots

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.maps import paint_map

        started = self._latest.context.place is not None
        guesses = self.map.guesses(self._latest.context) if started else []
        route = self.route if started else []
        caption = f"{self.map.n_nodes} nodes; belief in black, route in green"
        return paint_map(frame, self.env, self.map, guesses, caption, route)
