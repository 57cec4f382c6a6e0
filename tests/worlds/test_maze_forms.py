import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maze_files import as_blocks, as_thin, grid_of, grids, same, thin_text, unmarked_gaps
from sensorimotor_gym.maze.reading import read_layout
from support import make

HEADS = st.sampled_from(["", "Level one\n", "{0} {1}\n", "{1}x{0}\n\n", "My maze\n{0}\n{1}\n"])
POINT_MAZE = [[1, 1, 1, 1, 1], [1, "c", 0, "c", 1], [1, 0, 1, "c", 1], [1, 1, 1, 1, 1]]


def block_text(grid, wall="#", floor=".", ends="SG", gap="", twice=False):
    marks = {"#": wall, ".": floor, "S": ends[0], "G": ends[1]}
    cells = [[marks[m] + twice * marks[m if m == "#" else "."] for m in row] for row in grid]
    return "\n".join(gap.join(row) for row in cells)


@given(
    grid=grids,
    wall=st.sampled_from("#Xx*%█▓1"),
    floor=st.sampled_from(". 0"),
    ends=st.sampled_from(["SG", "SE", "sf", "AB"]),
    gap=st.sampled_from(["", " ", "  ", ",", ";", "\t", ", "]),
    head=HEADS,
    indent=st.sampled_from(["", "    "]),
)
def test_blocks_in_any_marks(grid, wall, floor, ends, gap, head, indent):
    lines = block_text(unmarked_gaps(grid), wall, floor, ends, gap).split("\n")
    same(head.format(*grid.shape) + "\n".join(indent + line for line in lines), as_blocks(grid))


@given(grid=grids, wall=st.sampled_from("#█"))
def test_marks_that_are_doubled_to_look_square(grid, wall):
    text = block_text(grid, wall, " ", twice=True)
    same(text, as_blocks(grid))
    assert read_layout(text, cell_size=1).floor.shape[1] == 2 * grid.shape[1]


@given(grid=grids, across=st.integers(1, 5), down=st.integers(1, 2), post=st.sampled_from("+o"))
def test_thin_walls_of_any_width(grid, across, down, post):
    same("Finals\n" + thin_text(grid, across, down, post), as_thin(grid))


def test_the_rest_of_a_sheet_is_not_floor():
    same(",,,,,\n,x,x,x,x,\n,x,S,G,x,\n,x,x,x,x,\n,,,,,", "####\n#SG#\n####")


def test_cells_that_are_wider_than_walls_of_one_mark():
    grid = grid_of(5, 4, 0, gaps=True)
    same(thin_text(grid, 3).translate(str.maketrans("+-|", "###")), as_thin(grid))


def test_what_numpy_pandas_and_json_write(tmp_path):
    grid = grid_of(4, 4, 0, gaps=True)
    ones = (grid == "#").astype(int)
    np.savetxt(tmp_path / "maze.txt", ones)
    strings = json.dumps(block_text(grid).split("\n"), indent=1)
    for source in (tmp_path / "maze.txt", pd.DataFrame(ones).to_csv(), strings):
        same(source, as_blocks(grid))
    with pytest.raises(ValueError, match="walls seem to be the zeros"):
        read_layout(1 - ones)
    same(1 - ones, as_blocks(grid), legend={0: "wall"})


def test_box_drawing_characters_are_thin_walls():
    same(
        "┌───┬───┐\n│ S │ G │\n│   ╵   │\n│       │\n└───────┘", "+-+-+\n|S|G|\n+ + +\n|   |\n+-+-+"
    )


@given(grid=grids, separator=st.sampled_from(",;"))
def test_pyamaze(grid, separator):
    grid = np.where(grid == "#", "#", ".")
    grid[[0, -1]] = "#"
    rows = [["  cell  ", *"EWNS"]]
    for x, y in np.ndindex(grid.shape[1] // 2, len(grid) // 2):
        around = grid[2 * y : 2 * y + 3, 2 * x : 2 * x + 3] == "."
        sides = around[[1, 1, 0, 2], [2, 0, 1, 1]].astype(int).astype(str)
        rows.append([f'"({y + 1}, {x + 1})"', *sides])
    lines = [separator.join(row) for row in rows]
    same("\r\n".join(lines), as_thin(grid))
    with pytest.raises(ValueError, match="cells once"):
        read_layout("\n".join(lines[:2] + lines[3:]))


def test_a_legend_settles_other_marks():
    legend = {"w": "wall", "_": "floor", "a": "start", "b": "goal"}
    same("www\nab_\nw__", "###\nSG.\n#..", legend=legend)
    same([[0, 2], [1.0, 3]], "#S\n.G", legend={0: "wall", "1": "floor", 2: "start", 3: "goal"})
    for env_id in ("CustomMaze-v0", "Rover-v0", "GoalMaze15-v0"):
        env = make(env_id, layout="a_wb\n____", legend=legend, start=None, goal=None)
        assert env.unwrapped.layout.goals == ((3, 0),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wwww\nwS.G", "unknown mark 'w' at line 1, column 1.*legend={'w': 'wall'}"),
        ("####\nS..X", "both '#' and 'X' may mark a wall.*legend="),
        ("SFFF\nFFFG", "both 'F' and 'G' may mark a goal"),
        ("E..\n.#.", "'E' may be the start or the goal"),
        ("5 4\n####\nS..G", "5 by 4, but the maze has 2 rows and 4 columns"),
        ("+--+--+\n|S  | |\n+--+--+", "do not line up at line 2, column 5"),
        ("+--+--+\n|S   G|", "last row of posts"),
        ("+---------+\n|S       G|\n+---------+", "cell_size="),
    ],
)
def test_what_can_be_read_in_two_ways_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read_layout(text)


@pytest.mark.parametrize("row", ["#\n", "1,"])
def test_text_far_past_the_limit_is_refused_unparsed(row):
    tracemalloc.start()
    with pytest.raises(ValueError, match="2048"):
        read_layout(row * 10**6 + "\n")
    assert tracemalloc.get_traced_memory()[1] < 2 * 10**7
    tracemalloc.stop()


def test_gaps_are_the_ends_only_where_no_goal_is_given():
    text = block_text(unmarked_gaps(grid_of(3, 3, 0, gaps=True)))
    assert make("CustomMaze-v0", layout=text).unwrapped.layout.starts == ((1, 0),)
    assert make("CustomMaze-v0", layout=text, goal=(1, 1)).unwrapped.layout.starts == ()


def test_point_maze_has_resets_and_goals():
    rows = [[1, 1, 1, 1], [1, "r", "g", 1], [1, 1, 1, 1]]
    for source in (rows, json.dumps(rows), "U_MAZE = " + str(rows).replace("], ", "],\n ")):
        same(source, "####\n#SG#\n####")


def test_point_maze_draws_both_ends_from_its_combined_cells():
    env, pairs = make("GoalMaze15-v0", layout=POINT_MAZE, start=None, goal=None), set()
    for seed in range(60):
        reading = env.reset(seed=seed)[0]
        pairs.add(tuple(tuple(reading[key]) for key in ("achieved_goal", "desired_goal")))
    cells = [(1, 1), (3, 1), (3, 2)]
    assert pairs == {(start, goal) for start in cells for goal in cells if start != goal}


@given(data=st.data(), grid=grids, form=st.integers(0, 4))
@pytest.mark.parametrize("round_", range(8))
def test_damaged_text_is_read_or_gives_a_value_error(round_, data, grid, form):
    text = [
        block_text(grid),
        "9 9\n" + block_text(grid, gap=" "),
        block_text(grid, "1", "0", gap=","),
        thin_text(grid, 1 + round_ % 3),
        'cell,E,W,N,S\n"(1, 1)",1,0,0,0\n"(1, 2)",0,1,0,0',
    ][form]
    junk = st.text('#.SG+-|o \n\t,;"[]019x\0é', max_size=round_ + 1)
    for _ in range(1 + round_ // 2):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(junk) + text[at + data.draw(st.integers(0, 4**round_)) :]
    try:
        layout = read_layout(text + "\n")
    except ValueError as error:
        message = str(error)
    else:
        assert all(layout.floor[y, x] for x, y in layout.starts + layout.goals)
        return
    assert any(word in message for word in ("line", "layout", "maze", "cell", "legend"))
