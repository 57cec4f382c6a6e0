"""Keyboard play."""

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from sensorimotor_agents.cli.settings import parse_settings
from sensorimotor_agents.drawing.panels import extend
from sensorimotor_gym import ENV_IDS
from sensorimotor_gym.base import BaseEnv
from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.window import Window, require_display


def run_play(env_id: str, pairs: list[str], seed: int) -> None:
    """Takes one step for each key pressed, until Escape or the close button."""
    check_choice("ID", env_id, ENV_IDS)
    settings = parse_settings(pairs, load_env_creator(str(gym.spec(env_id).entry_point)))
    if env_id == "CustomMaze-v0" and "layout" not in settings:
        raise ValueError("CustomMaze-v0 needs a maze; pass --layout FILE")
    env = gym.make(env_id, render_mode="rgb_array", **settings)
    world = env.unwrapped
    assert isinstance(world, BaseEnv)
    require_display()
    window = Window(env_id)
    env.reset(seed=seed)
    steps, total, ended = 0, 0.0, False
    while not window.closed:
        status = f"step {steps}, return {total:g}" + ". Done: any key starts again" * ended
        picture = world.render()
        frame = extend(picture, picture.shape[1], len(picture) + 48)
        surface = canvas.surface_of(frame)
        canvas.write(surface, status, topleft=(14, len(picture) + 4))
        help_text = f"{world.key_help}; Esc quits"
        canvas.write(surface, help_text, 20, canvas.MUTED, topleft=(14, len(picture) + 25))
        window.show(frame, 60)
        key = window.pressed.popleft() if window.pressed else ""
        if key == "escape":
            window.close()
            if steps and not ended:
                print(f"left after {steps} steps, with a return of {total:g}")
        elif key and ended:
            env.reset()
            steps, total, ended = 0, 0.0, False
        elif key in world.keys:
            _, reward, terminated, truncated, _ = env.step(world.action_for_key(key))
            steps = steps + 1
            total = total + float(reward)
            ended = terminated or truncated
            if ended:
                print(f"episode over after {steps} steps, with a return of {total:g}", flush=True)
