"""How many steps or frames a second each interface gives, beside a peer."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from minigng import MiniGNG
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import sensorimotor_agents as sa
from sensorimotor_gym import ENV_IDS, generate_maze
from timing import Job, compare, counted, header, stepping

LAKE, MAZE, TOY = "FrozenLake8x8-v1", "Maze15-noisy-v0", "OverheatingToy-v0"
CAMERA = "ColorVision-v0"
WORLDS = {
    **{env_id: (env_id, {}) for env_id in ENV_IDS},
    "CustomMaze-v0": ("CustomMaze-v0", {"layout": generate_maze(127, seed=7)}),
    f"{CAMERA}, continuous": (CAMERA, {"continuous": True}),
    "Maze15-camera-v0, no noise": ("Maze15-camera-v0", {"noise_variance": 0}),
    "RandomMaze-v0, episodes of 20 steps": ("RandomMaze-v0", {"max_episode_steps": 20}),
    "Rover-v0, camera": ("Rover-v0", {"sensor": "camera"}),
}
FIRST_WORLDS = [*ENV_IDS[:6], *ENV_IDS[-4:]]
TARGETS = dict.fromkeys(FIRST_WORLDS, 3.0) | {"Maze15-camera-v0, no noise": 0.4}
TARGETS |= dict.fromkeys(["SymbolRoom-v0", "Maze7-ranges-v0", "Maze15-ranges-v0"], 2)
TARGETS |= {"TMaze-v0": 2, "GoalMaze15-v0": 2, "RandomMaze-v0": 1, "Rover-v0": 1}


def batch_stepping(envs: Any, steps: int = 300) -> Job:
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(steps)]
    return counted(steps * envs.num_envs, lambda: [envs.step(each) and None for each in actions])


def sb3_stepping(envs: Any, steps: int = 300) -> Job:
    envs.reset()
    actions = np.random.default_rng(0).integers(envs.action_space.n, size=(steps, envs.num_envs))
    return counted(actions.size, lambda: [envs.step(each) and None for each in actions])


def _batch_steps(name: str) -> int:
    return 20 if "camera" in name else 300


def playing(agent: Any, env: gym.Env, steps: int = 1000) -> Job:
    """Returns a job that lets an agent's `predict` play in an env."""

    def job() -> int:
        observation, state = env.reset(seed=0)[0], None
        for _ in range(steps):
            action, state = agent.predict(observation, state, deterministic=True)
            observation, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                observation, state = env.reset()[0], None
        return steps

    return job


def worlds() -> None:
    header("Steps through `gym.make`", LAKE)
    lake = stepping(gym.make(LAKE), 10_000)
    for name, (env_id, settings) in WORLDS.items():
        compare(name, stepping(gym.make(env_id, **settings)), lake, TARGETS.get(name))

    header("Steps through `gym.make_vec`, 1,024 copies", "CartPole-v1")
    poles = batch_stepping(gym.make_vec("CartPole-v1", 1024))
    for name, (env_id, settings) in WORLDS.items():
        ours = batch_stepping(gym.make_vec(env_id, 1024, **settings), _batch_steps(name))
        compare(name, ours, poles, 3 if env_id in FIRST_WORLDS else None, rounds=3)
    for copies, steps in [(8, 1000), (65_536, 20)]:
        jobs = [batch_stepping(gym.make_vec(i, copies), steps) for i in (MAZE, "CartPole-v1")]
        compare(f"{MAZE}, {copies:,} copies", *jobs)

    header("Frames", "MiniGrid-FourRooms-v0")
    frames = partial(stepping, steps=40, render=True)
    make = partial(gym.make, render_mode="rgb_array")
    rooms = frames(make("minigrid:MiniGrid-FourRooms-v0"))
    for name, (env_id, settings) in list(WORLDS.items())[: len(ENV_IDS)]:
        compare(name, frames(make(env_id, **settings)), rooms, 3)
    fitted = sa.BeliefMap().fit(*sa.paper_walk(gym.make(MAZE), seed=7).stream)
    compare("MapWrapper, with a whole map", frames(sa.MapWrapper(make(MAZE), fitted)), rooms)
    agent = sa.CBIM(gym.make(TOY), seed=7).learn(100_000)
    compare("CuriosityWrapper, full history", frames(sa.CuriosityWrapper(make(TOY), agent)), rooms)


def maps() -> None:
    header("Steps of a noisy 15×15 walk", "minigng")
    walk = sa.paper_walk(gym.make(MAZE, task="explore", max_episode_steps=-1), seed=7)
    makers = {"GNG(max_nodes=300)": partial(sa.GNG, max_nodes=300)}
    makers |= {kind.__name__: kind for kind in (sa.TMGWR, sa.GWR, sa.TGNG, sa.BeliefMap)}

    def against_minigng(
        call: str, name: str, table: np.ndarray, note: str = "", **how: Any
    ) -> None:
        stream = table, walk.actions[: len(table)]
        ours = partial(getattr(makers[name]().fit(*stream), call), *stream)
        peer = counted(len(table), lambda: MiniGNG(max_units=300, n_epochs=1).fit(table))
        compare(f"{name}.{call}{note}", counted(len(table), ours), peer, **how)

    for name, target in zip(makers, [130, 100, 100, 100, 15], strict=True):
        against_minigng("fit", name, walk.observations, target=target, rounds=2)
    for name in ("TMGWR", "BeliefMap"):
        against_minigng("predict", name, walk.observations, rounds=1)
        against_minigng("forecast", name, walk.observations, rounds=1)
        against_minigng("fit", name, walk.observations[:2000], ", 2,000 steps")
        for sensors in (24, 256):
            wide = walk.observations @ np.random.default_rng(0).normal(size=(2, sensors))
            against_minigng("fit", name, wide, f", {sensors} sensors", rounds=1)
    walk = sa.random_walk(
        gym.make("SymbolRoom-v0", task="explore", max_episode_steps=-1), 50_000, 7
    )
    note = ", 50,000 steps of the misread room"
    against_minigng("fit", "BeliefMap", np.eye(4)[walk.observations], note, target=0.5, rounds=1)


def agents() -> None:
    header("Steps of a learner, with its env's", LAKE)
    lake = stepping(gym.make(LAKE), 10_000)
    for kind, target in [(sa.TMGWR, 1), (sa.BeliefMap, None)]:
        env = sa.MapWrapper(gym.make(MAZE), kind())
        compare(f"MapWrapper, {kind.__name__}", stepping(env), lake, target)
    toy = gym.make(TOY)
    compare("CuriosityWrapper", stepping(sa.CuriosityWrapper(toy, sa.CBIM(toy))), lake)
    curious = {sa.CBIM: 0.75, sa.FixWinCBIM: 0.6, sa.MonoCBIM: 0.6, sa.MemoryCBIM: 0.15}
    for kind, target in curious.items():
        learn = partial(kind(gym.make(TOY), seed=7).learn, 5000)
        compare(f"{kind.__name__}.learn, toy", counted(5000, learn), lake, target)
    for kind, env_id in [(sa.CBIM, CAMERA), (sa.MemoryCBIM, CAMERA), (sa.MapAgent, MAZE)]:
        learn = partial(kind(gym.make(env_id), seed=7).learn, 4000)
        target = 0.5 if kind is sa.MapAgent else None
        compare(f"{kind.__name__}.learn, {env_id}", counted(4000, learn), lake, target)
    walk = sa.random_walk(gym.make(TOY), seed=7)
    for kind in (sa.CBIM, sa.MemoryCBIM):
        forecast = partial(kind(gym.make(TOY), seed=7).learn(2000).forecast, *walk.stream)
        compare(f"{kind.__name__}.forecast, toy", counted(20_000, forecast), lake)

    header("Steps chosen by `predict`", "Stable-Baselines3's PPO")
    for kind, env_id in [(sa.CBIM, TOY), (sa.MemoryCBIM, TOY), (sa.MapAgent, MAZE)]:
        pair = kind(gym.make(env_id), seed=7).learn(5000), PPO("MlpPolicy", gym.make(env_id))
        compare(kind.__name__, *(playing(agent, gym.make(env_id)) for agent in pair))

    header("Steps through `make_native_vec_env`", "`make_vec_env`")
    cases = [(name, 256) for name in (MAZE, CAMERA, *ENV_IDS[6:-4], "Maze15-camera-v0, no noise")]
    for name, copies in [*cases, (MAZE, 8)]:
        env_id, settings = WORLDS[name]
        pair = (
            sa.make_native_vec_env(env_id, copies, **settings),
            make_vec_env(env_id, copies, env_kwargs=settings),
        )
        jobs = [sb3_stepping(envs, _batch_steps(name)) for envs in pair]
        compare(f"{name}, {copies} copies", *jobs, 10 if copies == 256 else None, rounds=2)

    header("Steps of 8 mazes in a `DummyVecEnv`", f"8 bare {LAKE}")
    for envs in (
        sa.VecMapWrapper(make_vec_env(MAZE, 8), sa.TMGWR()),
        sa.VecCuriosityWrapper(make_vec_env(MAZE, 8), sa.CBIM(gym.make(MAZE))),
    ):
        compare(type(envs).__name__, sb3_stepping(envs), sb3_stepping(make_vec_env(LAKE, 8)))
