"""Small worlds from the literature, written from their descriptions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np


class Pomdp(NamedTuple):
    """A world with hidden state, which goes on for ever.

    Attributes:
        moves: The chance of each next state, for each action and state.
        sights: The chance of each observation, for each action and next state.
        rewards: What each action pays, for each state and next state.
        starts: The chance of each first state.
        first_sights: The chance of each first observation, for each state.
    """

    moves: np.ndarray
    sights: np.ndarray
    rewards: np.ndarray
    starts: np.ndarray
    first_sights: np.ndarray


class PomdpEnv(gym.Env):
    """Runs a POMDP in episodes of 200 steps."""

    def __init__(self, pomdp: Pomdp) -> None:
        self.pomdp = pomdp
        self.action_space = gym.spaces.Discrete(len(pomdp.moves))
        self.observation_space = gym.spaces.Discrete(pomdp.sights.shape[2])

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict]:
        """Starts an episode."""
        super().reset(seed=seed)
        self._state, self._steps = self._draw(self.pomdp.starts), 0
        return self._draw(self.pomdp.first_sights[self._state]), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        """Takes an action."""
        source, self._state = self._state, self._draw(self.pomdp.moves[action, self._state])
        reward, self._steps = self.pomdp.rewards[action, source, self._state], self._steps + 1
        observation = self._draw(self.pomdp.sights[action, self._state])
        return observation, float(reward), False, self._steps == 200, {}

    def _draw(self, chances: np.ndarray) -> int:
        return int(np.searchsorted(chances.cumsum(), self.np_random.random() * chances.sum()))


def tiger(accuracy: float = 0.85) -> Pomdp:
    """Kaelbling, Littman and Cassandra: listen for the tiger, and then open the other door."""
    even, heard = np.full((2, 2), 0.5), np.where(np.eye(2), accuracy, 1 - accuracy)
    rewards = np.array([[-1, -1], [-100, 10], [10, -100]])[:, :, None].repeat(2, axis=2)
    moves, sights = np.array([np.eye(2), even, even]), np.array([heard, even, even])
    return Pomdp(moves, sights, rewards, even[0], even)


def cheese() -> Pomdp:
    """McCallum's maze of 11 cells. The mouse feels the walls, and starts anew after the cheese."""
    return _grid([".....", ".#.#.", ".#+#."], lambda walls: walls, 0, 0)


def four_by_three() -> Pomdp:
    """Russell and Norvig's slippery grid, as Parr and Russell hid it: only side walls are felt."""
    return _grid(["...+", ".#.-", "...."], lambda walls: walls[2:], 0.1, 0.04)


def four_by_four() -> Pomdp:
    """Cassandra, Kaelbling and Littman's grid, in which nothing is seen but the goal."""
    return _grid(["....", "....", "....", "...+"], lambda _: (), 0, 0)


def paint() -> Pomdp:
    """Draper, Hanks and Weld: paint, inspect, ship or reject parts, half of which are flawed."""
    # The states are sound and bare, sound and painted, flawed and painted, and flawed and bare.
    new = np.tile([0.5, 0, 0, 0.5], (4, 1))
    painting = [[0.1, 0.9, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0.9, 0.1]]
    nothing, inspected = np.tile([1.0, 0], (4, 1)), [[0.75, 0.25]] * 3 + [[0.25, 0.75]]
    rewards = np.array([[0] * 4, [0] * 4, [-1, 1, -1, -1], [-1, -1, 0, 1]])[:, :, None]
    moves, sights = [painting, np.eye(4), new, new], [nothing, inspected, nothing, nothing]
    return Pomdp(np.array(moves), np.array(sights), rewards.repeat(4, axis=2), new[0], nothing)


def shuttle() -> Pomdp:
    """Chrisman: a shuttle is paid for backing into the station that it has not visited last."""
    # It is docked at the other station; at the last one, between the two or at the other, facing
    # the last; at those three places, facing the other; or docked at the last one.
    turn, forward = np.eye(8)[[1, 4, 5, 6, 1, 2, 3, 1]], np.eye(8)[[4, 1, 1, 2, 5, 6, 6, 4]]
    back = np.eye(8)[[7] * 8]
    back[1:7] = 0
    back[1, [1, 2, 4]] = back[6, [6, 5, 3]] = 0.4, 0.3, 0.3
    back[2, [3, 2, 6]] = back[5, [4, 5, 1]] = 0.8, 0.1, 0.1
    back[3, [0, 3]] = back[4, [7, 4]] = 0.7, 0.3
    sights, rewards = np.eye(5)[[4, 1, 1, 3, 3, 0, 0, 2]], np.zeros((3, 8, 8))
    sights[[2, 5]] = 0.7 * sights[[2, 5]] + 0.3 * sights[3]
    rewards[1, [1, 6]], rewards[2, 3, 0] = -3, 10
    moves = np.array([turn, forward, back])
    return Pomdp(moves, np.array([sights] * 3), rewards, np.eye(8)[7], sights)


def load_unload(length: int = 5) -> Pomdp:
    """Meuleau and others: a cart sees only the two ends of its road, and not its own load."""
    place, load = np.divmod(np.arange(2 * length), 2)
    after = np.clip(place + np.array([[-1], [1]]), 0, length - 1)
    loaded = np.where(after == 0, 1, np.where(after == length - 1, 0, load))
    moves, sights = (
        np.eye(2 * length)[2 * after + loaded],
        np.eye(3)[(place > 0) + (place == length - 1) * 1],
    )
    rewards = moves * (load > loaded)[:, :, None]
    return Pomdp(moves, np.array([sights] * 2), rewards, np.eye(2 * length)[1], sights)


def _grid(rows: list[str], feel: Callable[[tuple], tuple], veer: float, cost: float) -> Pomdp:
    """A grid in which `+` and `-` pay on arrival, can be seen, and lead to a random start."""
    marks = {(y, x): m for y, row in enumerate(rows) for x, m in enumerate(row) if m != "#"}
    cells, ways = list(marks), [(-1, 0), (1, 0), (0, -1), (0, 1)]
    ahead = [[(y + dy, x + dx) for y, x in cells] for dy, dx in ways]
    steps = np.eye(len(cells))[
        [[cells.index(c) if c in marks else n for n, c in enumerate(way)] for way in ahead]
    ]
    sides = np.array([steps[2] + steps[3]] * 2 + [steps[0] + steps[1]] * 2)
    pays = np.array([{"+": 1, "-": -1}.get(mark, -cost) for mark in marks.values()])
    moves, is_floor = (1 - 2 * veer) * steps + veer * sides, np.abs(pays) < 1
    moves[:, ~is_floor] = starts = is_floor / is_floor.sum()
    walls = np.diagonal(steps, axis1=1, axis2=2).T
    looks = [
        str(feel(tuple(w))) if m == "." else m for w, m in zip(walls, marks.values(), strict=True)
    ]
    sights = np.eye(len(set(looks)))[np.unique(looks, return_inverse=True)[1]]
    return Pomdp(moves, np.array([sights] * 4), np.ones_like(moves) * pays, starts, sights)


class BayesPolicy:
    """Dense point-based value iteration on the true model. With `blind`, it sees nothing."""

    def __init__(self, pomdp: Pomdp, blind: bool = False, discount: float = 0.98) -> None:
        if blind:
            ones = np.ones_like(pomdp.sights[..., :1])
            pomdp = pomdp._replace(sights=ones, first_sights=ones[0])
        self._pomdp, self._blind, generator = pomdp, blind, np.random.default_rng(0)
        self._joint = np.einsum("ast,ato->aost", pomdp.moves, pomdp.sights)
        payoffs, points = (pomdp.moves * pomdp.rewards).sum(axis=2), [pomdp.starts]
        for step in range(3000):
            belief = points[-1] if step % 30 else pomdp.starts
            after = belief @ self._joint[generator.integers(len(payoffs))]
            after = after[generator.choice(len(after), p=after.sum(axis=1) / after.sum())]
            points.append(after / after.sum())
        points = np.unique(np.round(points, 2), axis=0)
        points = np.r_[generator.permutation(points)[:400], np.eye(len(pomdp.starts))]
        self._vectors = np.zeros((1, len(pomdp.starts)))
        for _ in range(150):
            later = np.einsum("aost,vt->aovs", self._joint, np.unique(self._vectors, axis=0))
            best = (later @ points.T).argmax(axis=2)[..., None]
            plans = payoffs[:, None] + discount * np.take_along_axis(later, best, 2).sum(axis=1)
            self._actions = (plans * points).sum(axis=2).argmax(axis=0)
            self._vectors = plans[self._actions, np.arange(len(points))]

    def predict(self, observation: int, state: Any = None, **_: Any) -> tuple[int, Any]:
        """Returns an action, and the belief with it."""
        seen, pomdp = 0 if self._blind else observation, self._pomdp
        if state is None:
            belief = pomdp.starts * pomdp.first_sights[:, seen]
        else:
            belief = state[0] @ self._joint[state[1], seen]
        action = int(self._actions[(self._vectors @ belief).argmax()])
        return action, (belief / belief.sum(), action)


class Chain(gym.Env):
    """Shyam, Jaśkowski and Gomez: a chain whose two actions are shuffled in each state.

    Attributes:
        tried: The pairs of a state and an action that have been taken.
    """

    def __init__(self, seed: int, length: int = 50) -> None:
        self.action_space, self.observation_space = (
            gym.spaces.Discrete(2),
            gym.spaces.Discrete(length),
        )
        self._forward = np.random.default_rng(seed).integers(2, size=length)
        self.tried: set[tuple[int, int]] = set()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict]:
        """Starts an episode in the second state."""
        super().reset(seed=seed)
        self._state, self._steps = 1, 0
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        """Takes an action. The first state pays a little, and the last one pays 1."""
        self.tried.add((self._state, int(action)))
        last, move = len(self._forward) - 1, 1 if action == self._forward[self._state] else -1
        reward = {-1: 0.001, last + 1: 1.0}.get(self._state + move, 0.0)
        self._state, self._steps = min(max(self._state + move, 0), last), self._steps + 1
        return self._state, reward, False, self._steps == last + 10, {}
