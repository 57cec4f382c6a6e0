"""How long a user waits: for a new process, and for files."""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
from stable_baselines3 import PPO

import sensorimotor_agents as sa
from sensorimotor_gym import ENV_IDS, generate_maze
from timing import row, seconds, table, verdict

_WALK = "*sa.paper_walk(gym.make('Maze15-noisy-v0'), 1000, seed=0).stream"
FIRST_USES = {
    **{name: f"sa.{name}().fit({_WALK})" for name in ("TMGWR", "GNG", "BeliefMap")},
    **{name: f"sa.{name}(gym.make('Bluebot-v0')).learn(1000)" for name in ("CBIM", "MemoryCBIM")},
    "MapAgent": "sa.MapAgent(gym.make('Maze7-noisy-v0')).learn(1000)",
}
_APART = re.compile("Custom|ranges|camera|Rover")
_LARGE_CAMERA = """
import sensorimotor_gym, time
layout, start = sensorimotor_gym.generate_maze(255, seed=7), time.perf_counter()
env = gym.make("Maze15-camera-v0", layout=layout)
env.reset(seed=0)
waited = time.perf_counter() - start
for step in range(100_000):
    if any(env.step(env.action_space.sample())[2:4]):
        env.reset()
peak = int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
print(f"| a 255×255 maze with a camera | {waited:.2f} | {peak / 1024:.0f} | 500 |")
"""


def process(code: str, rounds: int = 5, **environment: str) -> float:
    """Returns the seconds from a new interpreter's start to its exit."""
    command = [sys.executable, "-c", f"import gymnasium as gym; {code}"]
    run = partial(subprocess.run, command, check=True, env=os.environ | environment)
    return seconds(run, rounds)


def _cold_and_warm(code: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        return [process(code, rounds, NUMBA_CACHE_DIR=cache) for rounds in (1, 5)]


def starts() -> None:
    table("A new process, from start to exit", "Seconds", "Target", "With an empty cache")
    bare = process("pass")
    makes = [f"gym.make('sensorimotor_gym:{i}')" for i in ENV_IDS if not _APART.search(i)]
    extra = max(process(make, 3) for make in makes) - bare
    row("import Gymnasium", f"{bare:.2f}", "", "")
    row(
        "`gym.make` of the slowest id that casts no rays, beyond that",
        f"{extra:.2f}",
        verdict(0.2, extra <= 0.2),
        "",
    )
    for name in ("Maze15-ranges-v0", "Maze15-camera-v0", "Rover-v0"):
        cold, warm = _cold_and_warm(
            f"e = gym.make('sensorimotor_gym:{name}'); e.reset(); e.step(0)"
        )
        row(f"{name}'s first step", f"{warm:.2f}", "", f"{cold:.0f}")
    for name, use in FIRST_USES.items():
        cold, warm = _cold_and_warm(f"import sensorimotor_gym, sensorimotor_agents as sa; {use}")
        row(f"{name}'s first 1,000 steps", f"{warm:.2f}", verdict(1, warm <= 1), f"{cold:.0f}")
    table(
        "A new process, on Linux",
        "Seconds to its first picture",
        "MB after 100,000 steps",
        "At most",
    )
    sys.stdout.flush()
    process(_LARGE_CAMERA, rounds=1)


def files() -> None:
    table("Files", "Milliseconds", "Peer", "Its milliseconds")

    def show(name: str, ours: object, peer_name: str = "", peer: object = None) -> None:
        theirs = f"{seconds(peer) * 1000:,.0f}" if peer else ""
        row(name, f"{seconds(ours) * 1000:,.0f}", peer_name, theirs)

    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "file"), Path(folder, "model.zip")
        for kind, env_id in [(sa.MapAgent, "Maze15-noisy-v0"), (sa.MemoryCBIM, "Bluebot-v0")]:
            env = gym.make(env_id)
            agent, ppo = kind(env, seed=7).learn(20_000), PPO("MlpPolicy", env).learn(1)
            name = f"{kind.__name__} after 20,000 steps"
            show(f"save a {name}", partial(agent.save, path), "PPO.save", partial(ppo.save, model))
            show("load it", partial(kind.load, path, env), "PPO.load", partial(PPO.load, model))
        for side in (127, 1023):
            path.write_text(generate_maze(side, seed=7))
            show(
                f"`gym.make` of a {side}×{side} maze",
                partial(gym.make, "CustomMaze-v0", layout=path),
            )
        generator = np.random.default_rng(7)
        for rows in (10_000, 1_000_000):
            log = pd.DataFrame(generator.normal(size=(rows, 4)).round(3), columns=list("abcd"))
            log.assign(move=generator.choice(["left", "right"], rows)).to_csv(path, index=False)
            ours, peer = partial(sa.read_log, path, "move"), partial(pd.read_csv, path)
            show(f"`read_log` of {rows:,} rows", ours, "pandas.read_csv", peer)
