"""The demo: a map grows, and then a curious robot learns."""

import functools
import multiprocessing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.drawing.gif import save_gif
from sensorimotor_agents.drawing.panels import side_by_side
from sensorimotor_agents.evaluation.metrics import forecast_error, score_map
from sensorimotor_agents.evaluation.walks import PaperWalker, paper_walk, random_walk
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.maps.growing.tmgwr import TMGWR
from sensorimotor_agents.wrappers.curiosity import CuriosityWrapper
from sensorimotor_agents.wrappers.mapping import MapWrapper
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import Layout
from sensorimotor_gym.rendering.window import Window, require_display

STEPS = 20_000
FPS = 10
_MAPS = [TMGWR, BeliefMap]

# Every step at first and at last, and ever faster in between.
_FILMED = {*range(30), *np.geomspace(30, STEPS, 70).astype(int).tolist(), *range(STEPS - 20, STEPS)}

Act = Callable[[], Iterator[Array]]


def map_act(layout: Any, seed: int) -> Iterator[Array]:
    """Yields frames of maps growing under the paper's walk, then prints their scores."""
    settings = {"layout": layout, "task": "explore", "max_episode_steps": -1}
    make = functools.partial(gym.make, "Maze15-noisy-v0", **settings)
    envs = [MapWrapper(make(render_mode="rgb_array"), learner()) for learner in _MAPS]
    walker = PaperWalker(seed=seed)
    infos = [env.reset(seed=seed)[1] for env in envs]
    for step in range(STEPS):
        action = walker(infos[0]["state"])
        infos = [env.step(action)[4] for env in envs]
        if step in _FILMED:
            yield side_by_side([env.render() for env in envs])
    test: Any = make()
    walk = paper_walk(test, STEPS, seed + 1)
    world = test.unwrapped.world
    for env in envs:
        score = score_map(env.learner, walk, world)
        print(
            f"{type(env.learner).__name__}: purity {score.purity:.1%} on a new walk, link error "
            f"{score.link_error:.2f}, {score.links_found:.0%} of true links found, "
            f"{score.nodes} nodes for {world.n_states} cells",
            flush=True,
        )


def robot_act(seed: int) -> Iterator[Array]:
    """Yields frames of a curious robot, then prints its score."""
    room = gym.make("ColorVision-v0", render_mode="rgb_array", max_episode_steps=-1)
    env = CuriosityWrapper(room, CBIM(room, seed=seed))
    env.reset(seed=seed)
    for step in range(STEPS):
        env.step(env.curious_action())
        if step in _FILMED:
            yield env.render()
    walk = random_walk(gym.make("ColorVision-v0"), STEPS, seed + 1)
    print(
        f"CBIM on colour vision: squared error {forecast_error(env.agent, walk):.3f} on "
        f"random actions, against {walk.observations.var(axis=0).sum():.3f} for a constant guess",
        flush=True,
    )


def run_demo(out: Path | None, layout: Layout, seed: int) -> None:
    """Plays both acts in a window or, with `out`, writes them there as GIFs."""
    maze = functools.partial(map_act, layout, seed)
    robot = functools.partial(robot_act, seed)
    if out is None:
        require_display()
    else:
        out.mkdir(parents=True, exist_ok=True)
    print("The first run compiles the learners, which takes about half a minute.", flush=True)
    # The robot compiles on another core while the maze plays.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        if out is None:
            warming = pool.apply_async(_warm_up, [robot])
            if _watch(maze):
                warming.wait()
                _watch(robot)
        else:
            recording = pool.apply_async(_record, [robot, out / "curiosity.gif"])
            paths = _record(maze, out / "map.gif"), recording.get()
            print("Wrote {} and {}".format(*paths))


def _warm_up(act: Act) -> None:
    next(act())


def _record(act: Act, path: Path) -> Path:
    return save_gif(act(), path, FPS)


def _watch(act: Act) -> bool:
    """Shows an act and lingers on its last frame. Returns False if the user closed the window."""
    window = Window()
    for frame in act():
        window.show(frame, FPS)
        if window.closed:
            return False
    for _ in range(3 * FPS):
        window.show(frame, FPS)
    watched = not window.closed
    window.close()
    return watched
