import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sensorimotor_gym import generate_maze
from sensorimotor_gym.maze.reading import read_layout
from support import distances, make

MOUSE = "o---o---o---o\n| S     | G |\no---o   o   o\n| G |       |\no---o---o---o\n"
mazes = st.builds(generate_maze, st.integers(2, 9), st.integers(2, 9), seed=st.integers(0, 99))


def same(one, other):
    np.testing.assert_equal(vars(read_layout(one)), vars(read_layout(other)))


@given(
    maze=mazes,
    separator=st.sampled_from(["", ",", ";", "\t"]),
    floor=st.sampled_from([0, 1]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    head=st.sampled_from(["", "\ufeff", "\n\n", "My maze, class 4b\n", "# Level 1\n\n"]),
    tail=st.sampled_from(["", "\n", "\n\n  \n"]),
    lower=st.booleans(),
)
def test_files_as_people_save_them(maze, separator, floor, newline, head, tail, lower):
    marks = {"#": "1", ".": ["0", ""][floor]} if separator else {".": ". "[floor]}
    text = "\n".join(separator.join(marks.get(m, m) for m in row) for row in maze.split("\n"))
    text = (head + (text.lower() if lower else text) + tail).replace("\n", newline)
    same(text + "\n", maze)


@given(maze=mazes)
def test_a_generated_maze_is_connected(maze):
    assert np.isfinite(distances(make("CustomMaze-v0", layout=maze).unwrapped.world)).all()


def test_stripped_spaces_and_blank_cells_are_floor():
    same("S\n#\n..G", "S..\n#..\n..G")
    same(";;\nS;1;\n;;G", "...\nS#.\n..G")
    same("1.000e+00,0.000e+00\n0.0,1.0", "#.\n.#")
    same("S,0,\n\n1,G,\n,,\n", "S.\n#G")


@pytest.mark.parametrize("text", ["S,NaN,1\n0,0,G", "S..xy..\n......G"])
def test_a_mistyped_first_row_is_not_taken_for_a_title(text):
    with pytest.raises(ValueError, match=r"unknown mark .* at line 1"):
        read_layout(text)


def test_moving_ai_has_no_start_or_goal():
    text = "type octile\nheight 2\nwidth 3\nmap\nS@.\nGT.\n"
    same(text, ".#.\n.#.")
    with pytest.raises(ValueError, match="height of 2, but 1 rows"):
        read_layout(text[:-4])


def test_micromouse_walls_stand_between_cells():
    same("Finals\n" + MOUSE.replace("o", "+").lower(), MOUSE)
    env = make("CustomMaze-v0", layout=MOUSE, render_mode="ansi")
    world = env.unwrapped.world
    assert distances(world)[0].tolist() == [0, 1, 4, np.inf, 2, 3]
    assert np.flatnonzero(world.terminal).tolist() == [2, 3]
    env.reset(seed=0)
    assert env.render().splitlines()[1] == "#A .#G#"
    with pytest.raises(ValueError, match="'X' at line 2, column 3"):
        read_layout(MOUSE.replace("S", "X"))


@pytest.mark.parametrize("mode", ["1", "P", "RGB", "RGBA"])
def test_a_pictures_gaps_are_its_ends(mode, tmp_path):
    text = "#S##\n#..#\n##G#"
    Image.fromarray(read_layout(text).floor).convert(mode).save(tmp_path / "maze.PNG")
    same(tmp_path / "maze.PNG", text)


def test_a_file_that_is_not_a_maze_says_so(tmp_path):
    for name, message in [("maze.png", "cannot be read"), ("maze.txt", "not UTF-8")]:
        (tmp_path / name).write_bytes(b"\xff\xfe#")
        with pytest.raises(ValueError, match=message):
            read_layout(tmp_path / name)


def test_a_very_large_maze_loads_and_steps():
    env = make("CustomMaze-v0", layout=np.zeros((1024, 1024), int), start=(0, 0), goal=(1023, 9))
    env.reset(seed=0)
    assert env.step(2)[0].tolist() == [1, 0]
