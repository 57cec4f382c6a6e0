from PIL import Image

from sensorimotor_agents.cli.settings import parse_hints
from support import cli


def test_show_names_the_option_that_settles_a_mark_and_then_draws_the_maze(tmp_path):
    (tmp_path / "maze.txt").write_text("a_w_\n__ww\nw__b")
    done = cli("show", "maze.txt", cwd=tmp_path, check=False)
    assert "--legend _=wall" in done.stderr
    done = cli("show", "maze.txt", "--legend", "w=wall,_=floor", "--out", "m.png", cwd=tmp_path)
    assert done.stdout.startswith("So#.\n.o##\n#ooG\n") or done.stdout.startswith("S.#.\noo##\n")
    for fact in ["4 cells wide and 3 high", "8 free cells", "1 are cut off", "(3, 2)", "5 steps"]:
        assert fact in done.stdout
    assert Image.open(tmp_path / "m.png").width > 400


def test_a_legend_may_name_any_mark():
    legend = parse_hints([",=wall,==floor, =floor", "a=start, 2=goal"], None)["legend"]
    assert legend == {",": "wall", "=": "floor", " ": "floor", "a": "start", "2": "goal"}
