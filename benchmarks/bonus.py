"""Steps that PPO needs on sparse-reward tasks, with each bonus and with none. Needs `dev`."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from minigrid.wrappers import ImgObsWrapper
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import sensorimotor_agents as sa
from sensorimotor_gym import generate_maze


def maze(seed: int) -> gym.Env:
    """A 31×31 maze with the goal in the corner that is furthest from the start."""
    layout = generate_maze(31, loops=0.5, seed=seed)
    return gym.make("CustomMaze-v0", layout=layout, max_episode_steps=400)


class NoisyScreen(gym.ObservationWrapper):
    """Adds four sensors, which show static within five cells of the start and are else dark."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        low, high = env.observation_space.low, env.observation_space.high
        self.observation_space = gym.spaces.Box(
            np.pad(low, (0, 4)), np.pad(high, (0, 4), constant_values=1)
        )

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """Returns the position and the screen."""
        is_near = np.abs(observation - self.unwrapped.layout.starts[0]).max() <= 5
        return np.append(observation, is_near * self.np_random.random(4, np.float32))


TASKS = {
    "maze": maze,
    "screen": lambda seed: NoisyScreen(maze(seed)),
    "minigrid": lambda _: gym.wrappers.FlattenObservation(
        ImgObsWrapper(gym.make("MiniGrid-DoorKey-6x6-v0"))
    ),
}
LIMITS = {"maze": 500_000, "screen": 500_000, "minigrid": 120_000}
BONUSES = {
    "none": lambda envs, agent: envs,
    "curiosity": sa.VecCuriosityWrapper,
    "count": lambda envs, agent: sa.VecMapWrapper(envs, sa.TMGWR(), scale=1),
}


def steps_to_succeed(task: str, bonus: str, seed: int, limit: int, raw: bool) -> int | None:
    """Returns the steps until 45 of the last 50 training episodes reached the goal."""
    agent = sa.MemoryCBIM(TASKS[task](seed), seed=seed)
    envs = BONUSES[bonus](make_vec_env(lambda: TASKS[task](seed), 32), agent)
    settings = {"n_steps": 128, "batch_size": 512, "n_epochs": 6, "learning_rate": 1e-3}
    settings["normalize_advantage"] = not raw
    model = PPO("MlpPolicy", VecNormalize(envs), ent_coef=0.01, seed=seed, **settings)
    while model.num_timesteps < limit:
        model.learn(8192, reset_num_timesteps=False)
        if np.sum([episode["r"] > 0 for episode in model.ep_info_buffer][-50:]) >= 45:
            return model.num_timesteps
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=list(TASKS))
    parser.add_argument("--bonuses", nargs="*", choices=BONUSES, default=list(BONUSES))
    parser.add_argument("--seeds", nargs="*", type=int, default=range(100, 105))
    parser.add_argument("--raw-advantages", action="store_true", help="do not normalise them")
    args = parser.parse_args()
    torch.set_num_threads(1)
    for name in args.tasks:
        for kind in args.bonuses:
            limit, raw = LIMITS[name], args.raw_advantages
            found = [steps_to_succeed(name, kind, seed, limit, raw) for seed in args.seeds]
            print(name, kind, [steps or f"over {limit}" for steps in found], flush=True)
