import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from maze_files import as_blocks, as_thin, grid_of, grids, picture_of, same
from sensorimotor_gym.maze.reading import read_layout
from support import make


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(picture, suffix="png"):
        path = folder / f"maze.{suffix}"
        picture.save(path)
        return path

    folder = tmp_path_factory.mktemp("pictures")
    return save


@given(grid=grids, size=st.integers(1, 20), margin=st.integers(0, 25))
def test_blocks_at_any_scale(saved, grid, size, margin):
    same(saved(picture_of(grid, size, size, margin)), as_blocks(grid))


@given(
    grid=grids,
    sizes=st.sampled_from([(8, 8), (15, 15), (2, 14), (3, 20), (6, 14)]),
    margin=st.integers(0, 25),
    scale=st.floats(0.8, 2.5),
    suffix=st.sampled_from(["png", "jpg", "gif", "bmp", "tiff"]),
)
def test_soft_edges_and_lossy_files(saved, grid, sizes, margin, scale, suffix):
    picture = picture_of(grid, *sizes, margin)
    picture = picture.resize(
        [round(scale * side) for side in picture.size], Image.Resampling.LANCZOS
    )
    same(saved(picture, suffix), as_blocks(grid) if sizes[0] == sizes[1] else as_thin(grid))


@given(height=st.integers(5, 14), width=st.integers(5, 20), size=st.sampled_from([3, 10, 16]))
def test_an_open_room_keeps_its_size(saved, height, width, size):
    grid = np.pad(np.full((height - 2, width - 2), "."), 1, constant_values="#")
    grid[1 : height // 2, width // 2], grid[1, 1], grid[-2, -2] = "#SG"
    same(saved(picture_of(grid, size, size)), as_blocks(grid))


def test_a_frame_and_a_caption_are_not_the_maze(saved):
    grid = grid_of(8, 8, 3, gaps=True)
    picture = picture_of(grid, 2, 18, 30)
    ImageDraw.Draw(picture).text((40, 205), "A maze", "black")
    ImageDraw.Draw(picture).rectangle((0, 0, picture.width - 1, picture.height - 1), None, "black")
    same(saved(picture), as_thin(grid))


def test_sixteen_bit_grey_is_scaled(saved):
    grid = grid_of(5, 4, 0, gaps=True)
    is_floor = np.asarray(picture_of(grid, 4, 4).convert("L")) > 0
    same(
        saved(Image.fromarray(np.where(is_floor, 60_000, 3000).astype(np.uint16))), as_blocks(grid)
    )


@pytest.mark.parametrize(("wall", "corridor", "margin"), [(1, 1, 0), (7, 7, 0), (2, 14, 9)])
def test_light_walls_are_asked_about(saved, wall, corridor, margin):
    grid = grid_of(6, 6, 1, gaps=True)
    path = saved(picture_of(grid, wall, corridor, margin, "white", "black"))
    with pytest.raises(ValueError, match='"white": "wall"'):
        read_layout(path)
    same(path, (as_blocks if wall == corridor else as_thin)(grid), legend={"white": "wall"})


def test_light_walls_may_run_into_a_light_page(saved):
    grid, page = grid_of(8, 6, 1, gaps=True), Image.new("RGB", (640, 480), "white")
    page.paste(picture_of(grid, 28, 28, 0, "white", "black"), (87, 58))
    with pytest.raises(ValueError, match="seem to be light"):
        read_layout(saved(page))
    same(saved(page), as_blocks(grid), legend={"white": "wall"})


def test_another_colour_and_a_drawn_solution_are_asked_about(saved):
    grid = grid_of(6, 6, 1, gaps=True)
    for color, box in [("blue", (20, 20, 28, 28)), ("red", (7, 7, 90, 26))]:
        picture = picture_of(grid, 2, 14)
        walls = picture.convert("L").point(lambda light: 255 - light)
        ImageDraw.Draw(picture).rectangle(box, color)
        picture.paste("black", mask=walls)
        with pytest.raises(ValueError, match=f"{color} marks"):
            read_layout(saved(picture))
        same(saved(picture), as_thin(grid), legend={color: "floor"})


def test_unknown_ground_is_not_floor(saved):
    grid = np.where(grid_of(5, 5, 2) == "#", 0, 254)
    grid[0, 1] = grid[3, 3] = 205
    pixels = np.pad(grid.repeat(6, 0).repeat(6, 1), (17, 9), constant_values=205)
    same(saved(Image.fromarray(pixels.astype(np.uint8)), "pgm"), grid != 254)


def test_a_floor_plan_needs_a_cell_size_and_keeps_its_thin_walls(saved):
    plan = Image.new("L", (200, 160), 205)
    ImageDraw.Draw(plan).polygon([(12, 20), (185, 9), (178, 150), (20, 141)], 254, 0)
    ImageDraw.Draw(plan).line([(90, 15), (104, 145)], 0)
    with pytest.raises(ValueError, match="cell_size="):
        read_layout(saved(plan, "pgm"))
    ends = {"start": (3, 7), "goal": (14, 7)}
    with pytest.raises(ValueError, match="cannot be reached"):
        make("CustomMaze-v0", layout=saved(plan, "pgm"), cell_size=10, **ends)


def test_one_pixel_is_a_cell_where_no_lattice_is_coarser(saved):
    walls = np.random.default_rng(0).random((90, 70)) < 0.3
    assert (read_layout(saved(Image.fromarray(~walls))).floor != walls).all()


def test_a_small_file_of_a_huge_picture_is_refused_unread(saved):
    path = saved(Image.new("1", (6000, 6000)))
    read_layout(saved(Image.new("1", (3, 3), 1), "bmp"))
    tracemalloc.start()
    with pytest.raises(ValueError, match="6000 by 6000 pixels"):
        read_layout(path)
    assert tracemalloc.get_traced_memory()[1] < 10**6
    tracemalloc.stop()
