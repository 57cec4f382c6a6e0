import numpy as np
import pytest
from PIL import Image

from sensorimotor_agents import save_gif
from sensorimotor_gym import ENV_IDS
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import pygame
from support import make, python


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_pictures_follow_the_world_and_keep_one_even_size(env_id, mode):
    env = make(env_id, render_mode=mode)
    env.reset(seed=0)
    env.action_space.seed(0)
    states, pictures = zip(
        *[(env.step(env.action_space.sample())[4]["state"], env.render()) for _ in range(12)],
        strict=True,
    )
    moved = next(n for n, state in enumerate(states) if state != states[0])
    assert not np.array_equal(pictures[0], pictures[moved])
    if mode == "rgb_array":
        ((height, width, _),) = {picture.shape for picture in pictures}
        assert height % 2 == width % 2 == 0
        assert max(height, width) >= 512
        assert not np.shares_memory(env.render(), env.render())


def test_a_maze_shows_its_parts_where_they_are():
    env = make("CustomMaze-v0", render_mode="rgb_array")
    env.reset(seed=0)
    env.step(2)
    frame = env.render()
    places = env.unwrapped.painter.to_pixels(np.array([(2, 1), (5, 3), (2, 2), (3, 3)]))
    colors = [tuple(frame[y + 4, x]) for x, y in places.astype(int)]
    assert colors == [canvas.BLUE, canvas.GREEN, canvas.WALL, canvas.PAPER]


@pytest.mark.parametrize("env_id", ["Maze7-camera-v0", "Rover-v0"])
def test_a_first_person_frame_has_the_view_beside_the_floor_plan(env_id):
    env = make(env_id, sensor="camera", render_mode="rgb_array")
    observation, info = env.reset(seed=0)
    frame = env.render()
    np.testing.assert_array_equal(frame[76 : 76 + 384 : 6, 538 : 538 + 384 : 6], observation)
    x, y = env.unwrapped.painter.to_pixels(env.unwrapped.positions[info["state"]]).astype(int)
    assert x < 538
    assert (frame[y - 9 : y + 9, x - 9 : x + 9] == canvas.BLUE).all(axis=2).sum() > 50


def test_a_maze_as_text():
    env = make("CustomMaze-v0", render_mode="ansi")
    env.reset(seed=0)
    env.step(2)
    assert env.render().splitlines()[1:4] == ["#oA.#.#", "#.#...#", "#...#G#"]


def test_frames_need_no_display_and_print_nothing():
    script = """
import gymnasium as gym
env = gym.make("sensorimotor_gym:Bluebot-v0", render_mode="rgb_array")
env.reset(), env.render()
import pygame
assert not pygame.display.get_init() and not pygame.mixer.get_init()
pygame.quit()
env.step(2), env.render()
"""
    done = python("-c", script, SDL_VIDEODRIVER="none", PYGAME_HIDE_SUPPORT_PROMPT=None)
    assert done.stdout == done.stderr == ""


def test_closing_one_env_leaves_another_drawing():
    first, second = make("Maze7-v0", render_mode="human"), make("Bluebot-v0", render_mode="human")
    first.reset(), second.reset()
    first.close(), first.close()
    second.step(0)
    assert pygame.display.get_surface().get_size() == (736, 408)
    second.close()
    assert not pygame.display.get_init()


def test_the_close_button_closes_the_window_for_good():
    env = make("Maze7-v0", render_mode="human")
    env.reset()
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(0), env.step(0), env.reset()
    assert env.unwrapped.screen.closed
    assert not pygame.display.get_init()
    env.close()


@pytest.mark.parametrize(("fps", "delay"), [(10, 100), (15, 70), (60, 20), (120, 10), (999, 10)])
def test_a_gif_has_the_nearest_delay_that_the_format_allows(fps, delay, tmp_path):
    frames = [np.full((8, 8, 3), shade, np.uint8) for shade in (0, 99, 255)]
    assert Image.open(save_gif(frames, tmp_path / "new" / "a.gif", fps)).info["duration"] == delay
