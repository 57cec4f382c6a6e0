"""The agents whose results ship with the benchmark. All but MapAgent need the `sb3` extra."""

from typing import Any

import gymnasium as gym

from sensorimotor_agents.core.extras import require
lazy from sensorimotor_agents.bench.scaling import Standardised
lazy from sensorimotor_agents.planning.map_agent import MapAgent

SETTINGS: dict[str, dict[str, Any]] = {
    "PPO": {
        "n_steps": 512,
        "batch_size": 128,
        "n_epochs": 10,
        "learning_rate": 1e-3,
        "gamma": 0.98,
        "ent_coef": 0.01,
    },
    "RecurrentPPO": {
        "n_steps": 512,
        "batch_size": 256,
        "n_epochs": 5,
        "learning_rate": 1e-3,
        "gamma": 0.98,
        "ent_coef": 0.01,
        "policy_kwargs": {"lstm_hidden_size": 64},
    },
    "DQN": {
        "n_steps": 10,
        "learning_rate": 5e-4,
        "batch_size": 64,
        "buffer_size": 50_000,
        "learning_starts": 1000,
        "target_update_interval": 1000,
        "gamma": 0.95,
        "exploration_fraction": 0.5,
        "exploration_final_eps": 0.2,
        "policy_kwargs": {"net_arch": [128, 128]},
    },
}
"""What differs from Stable-Baselines3's defaults. One setting serves every task."""

FOR_PICTURES: dict[str, dict[str, Any]] = {
    "PPO": {"n_epochs": 4, "learning_rate": 3e-4},
    "RecurrentPPO": {"n_epochs": 4, "learning_rate": 3e-4},
    "DQN": {
        "n_steps": 5,
        "learning_rate": 1e-4,
        "batch_size": 32,
        "target_update_interval": 250,
        "gamma": 0.98,
        "exploration_fraction": 0.3,
        "exploration_final_eps": 0.05,
        "policy_kwargs": {},
    },
}
"""What differs again for the cameras, which are read by its `NatureCNN`."""


def ppo(env: gym.Env[Any, Any], seed: int | None = None, **changes: Any) -> Any:
    """Returns the shipped PPO."""
    return _make(require("stable_baselines3", "sb3").PPO, "Policy", env, seed, changes)


def recurrent_ppo(env: gym.Env[Any, Any], seed: int | None = None, **changes: Any) -> Any:
    """Returns the shipped PPO with an LSTM."""
    return _make(require("sb3_contrib", "sb3").RecurrentPPO, "LstmPolicy", env, seed, changes)


def dqn(env: gym.Env[Any, Any], seed: int | None = None, **changes: Any) -> Any:
    """Returns the shipped DQN. With a goal, its targets look one step ahead and change sooner."""
    if isinstance(env.observation_space, gym.spaces.Dict):  # It has no n-step returns for those.
        changes = {"n_steps": 1, "target_update_interval": 250} | changes
    return _make(require("stable_baselines3", "sb3").DQN, "Policy", env, seed, changes)


def map_agent(env: gym.Env[Any, Any], seed: int | None = None) -> Any:
    """Returns MapAgent with its defaults."""
    return MapAgent(env, seed=seed)


BASELINES = {"MapAgent": map_agent, "PPO": ppo, "RecurrentPPO": recurrent_ppo, "DQN": dqn}


def _make(kind: Any, policy: str, env: Any, seed: int | None, changes: dict[str, Any]) -> Any:
    space, settings = env.observation_space, SETTINGS[kind.__name__]
    if len(space.shape or ()) == 3:
        prefix, settings = "Cnn", settings | FOR_PICTURES[kind.__name__] | changes
    else:
        prefix, settings = "MultiInput" if space.shape is None else "Mlp", settings | changes
        extractor = {"features_extractor_class": Standardised}
        settings["policy_kwargs"] = settings.get("policy_kwargs", {}) | extractor
    return kind(prefix + policy, env, seed=seed, device="cpu", **settings)
