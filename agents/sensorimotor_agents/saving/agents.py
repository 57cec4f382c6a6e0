"""What the file of every agent holds: its spaces' sizes, its random numbers and its episode."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.agent import Agent
from sensorimotor_agents.core.episode import LONGEST_RESUMED_EPISODE, Episode
from sensorimotor_agents.saving.archive import Archive, require
from sensorimotor_gym.arrays import Array


def sync_agent(archive: Archive, agent: Agent) -> None:
    """Stores those or, in reading, gives them to a new agent."""
    agent.num_timesteps = archive.sync_count("agent/num_timesteps", agent.num_timesteps)
    _sync_generator(archive, "resume/agent/generator", agent._generator)
    _sync_generator(archive, "resume/agent/prediction_generator", agent._prediction_generator)
    episode = agent._episode
    if not archive.is_reading:
        archive.put("agent", n_sensors=agent.sensors.size, motor_levels=agent.motors.levels)
        if episode.can_go_on and episode.taken:
            actions = np.array([*episode.taken, episode.action]).reshape(len(episode.taken) + 1, -1)
            archive.put(
                "resume/episode", seed=episode.seed, actions=actions, observation=episode.reading
            )
    elif "resume/episode/seed" in archive:
        agent._episode = _read_episode(archive, agent)


def generator_words(state: Any) -> Array:
    """Returns the state of a PCG64 generator as six words of 64 bits."""
    halves = [half for name in ("state", "inc") for half in divmod(state["state"][name], 2**64)]
    return np.array([*halves, state["has_uint32"], state["uinteger"]], np.uint64)


def _sync_generator(archive: Archive, name: str, generator: np.random.Generator) -> None:
    words = generator_words(generator.bit_generator.state)
    archive.sync(name, words)
    if archive.is_reading:
        high, low, step_high, step_low, has_spare, spare = words.tolist()
        require(step_low % 2, f"{name} is no generator's state")
        generator.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
            "has_uint32": has_spare,
            "uinteger": spare,
        }


def _read_episode(archive: Archive, agent: Agent) -> Episode:
    """An episode with actions that the new env does not take cannot be replayed, and is dropped."""
    motors = agent.motors
    actions = archive.floats("resume/episode/actions", (None, len(motors.levels)))
    require(1 < len(actions) <= LONGEST_RESUMED_EPISODE + 1, "the episode has no such length")
    seed = archive.integer("resume/episode/seed")
    reading = archive.floats("resume/episode/observation", (agent.sensors.size,))
    if not motors.contains(actions):
        return Episode()
    *taken, action = motors.as_list(actions.reshape(len(actions), *(motors.space.shape or ())))
    return Episode(seed, action, taken, reading)
