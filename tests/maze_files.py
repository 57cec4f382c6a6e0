"""Writes a maze in the forms that people have."""

import numpy as np
from hypothesis import strategies as st
from PIL import Image

from sensorimotor_gym import generate_maze
from sensorimotor_gym.maze.formats.grids import from_spread
from sensorimotor_gym.maze.reading import read_layout


def grid_of(width, height, seed, loops=0.1, gaps=False):
    """A maze of so many rooms, as an array of marks. Its ends may be gaps in its outer wall."""
    text = generate_maze(2 * width - 1, 2 * height - 1, loops=loops, seed=seed)
    grid = np.array([list(row) for row in text.split("\n")])
    if gaps:
        grid[1, 1], grid[-2, -2], grid[0, 1], grid[-1, -2] = "..SG"
    return grid


sides = st.integers(4, 9)
grids = st.builds(grid_of, sides, sides, st.integers(0, 999), gaps=st.booleans())


def as_blocks(grid):
    return read_layout(grid.tolist())


def as_thin(grid):
    return from_spread(grid)


def unmarked_gaps(grid):
    """Leaves the ends that are gaps to be found."""
    plain = np.where(grid == "#", "#", ".")
    plain[1:-1, 1:-1] = grid[1:-1, 1:-1]
    return plain


def thin_text(grid, across, down=1, post="+"):
    rows = []
    for y, row in enumerate(unmarked_gaps(grid)):
        for line in range(down if y % 2 else 1):
            marks = {"#": "|" if y % 2 else "-", ".": " "} | ({"S": " ", "G": " "} if line else {})
            cells = [marks.get(mark, mark) for mark in row]
            wide = [c.center(across) if y % 2 else c * across for c in cells]
            thin = cells if y % 2 else post * len(cells)
            rows.append("".join((wide if x % 2 else thin)[x] for x in range(len(row))))
    return "\n".join(rows)


def picture_of(grid, wall, corridor, margin=0, ink="black", paper="white"):
    colors = {"#": ink, ".": paper, "S": "#10c030", "G": "#e01020"}
    table = {
        mark: Image.new("RGB", (1, 1), color).getpixel((0, 0)) for mark, color in colors.items()
    }
    pixels = np.array([[table[mark] for mark in row] for row in unmarked_gaps(grid)], np.uint8)
    for axis in (0, 1):
        pixels = pixels.repeat(np.resize([wall, corridor], grid.shape[axis]), axis)
    picture = Image.new("RGB", (pixels.shape[1] + 2 * margin, len(pixels) + 3 * margin), paper)
    picture.paste(Image.fromarray(pixels), (margin, margin))
    return picture


def same(one, other, **hints):
    np.testing.assert_equal(vars(read_layout(one, **hints)), vars(read_layout(other)))
