import pytest
from PIL import Image

from sensorimotor_agents.cli.play import run_play
from sensorimotor_gym.rendering.canvas import pygame
from support import cli, python


def test_the_demo_writes_gifs_and_scores_with_no_display_or_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('the demo must not need torch')")
    done = cli("demo", "--out", "new/folder", cwd=tmp_path, SDL_VIDEODRIVER="none")
    assert "TMGWR: purity" in done.stdout
    assert "squared error" in done.stdout
    assert not done.stderr
    for name in ("map.gif", "curiosity.gif"):
        assert Image.open(tmp_path / "new/folder" / name).n_frames > 50


@pytest.mark.parametrize(
    ("env_id", "settings", "keys", "result"),
    [
        (
            "CustomMaze-v0",
            ["layout=S.G"],
            ["up", "x", "right", "right"],
            "3 steps, with a return of 1",
        ),
        ("Maze7-v0", ["goal=(1, 2)"], ["down"], "1 steps, with a return of 1"),
        ("ColorVision-v0", ["continuous=True"], ["left", "b", "space"], "left after 3 steps"),
        ("TMaze-v0", ["length=1"], ["right", "up"], "2 steps, with a return of"),
        (
            "RandomMaze-v0",
            ["size=5", "step_cost=1"],
            ["up", "down"],
            "2 steps, with a return of -2",
        ),
        (
            "Rover-v0",
            ["start=(7, 6)"],
            ["left"] * 6 + ["up"] * 2,
            "8 steps, with a return of 0.984",
        ),
        ("Rover-v0", ["continuous=True", "sensor=camera"], ["right"], "left after 1 steps"),
        ("Maze7-camera-v0", ["start=(6, 7)"], ["right", "up"], "2 steps, with a return of 0.99"),
        ("Maze7-ranges-v0", [], ["down", "left"], "left after 1 steps"),
        ("SymbolRoom-v0", ["start=(6, 2)"], ["down"], "1 steps, with a return of 0.98"),
        ("GoalMaze15-v0", ["start=(1, 1)", "goal=(2, 1)"], ["right"], "a return of 0.995"),
    ],
)
def test_play_takes_a_step_for_each_key(env_id, settings, keys, result, capsys):
    pygame.display.init()
    for key in [*keys, "escape"]:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(key)))
    run_play(env_id, settings, 0)
    assert result in capsys.readouterr().out
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["play", "Maze9-v0"], "got 'Maze9-v0'"),
        (["play", "CustomMaze-v0"], "--layout"),
        (["play", "Maze7-v0", "--set", "colour=1"], "got 'colour'"),
        (["play", "Maze7-v0", "--layout", "absent.txt"], "absent.txt"),
        (["play", "Maze7-v0"], "no display"),
        (["demo", "--seed", "x"], "--seed"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message):
    no_display = dict.fromkeys(["SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"])
    done = cli(*arguments, check=False, XDG_RUNTIME_DIR="/nonexistent", **no_display)
    assert done.returncode != 0
    assert message in done.stderr
    assert done.stderr.count("\n") == 1


def test_every_listed_name_imports_without_the_extras(tmp_path):
    (tmp_path / "stable_baselines3.py").write_text("import absent")
    script = "from sensorimotor_agents import *; print(CBIM); import sensorimotor_agents as sa\n"
    done = python("-c", script + "sa.VecMapWrapper", cwd=tmp_path, check=False)
    assert "CBIM" in done.stdout
    assert 'pip install ".[sb3]"' in done.stderr
