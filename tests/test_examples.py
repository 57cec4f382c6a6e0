import re
import runpy
import sys

import pytest

from support import ROOT

# name: (steps, a pattern with numbers in it, what must be true of those)
EXAMPLES = {
    "cnn_ppo_camera.py": (
        512,
        r"return (\S+) of a possible (\S+), in (\S+) steps",
        lambda mean, best, steps: best == 0.955 and 0.1 < mean + steps / 200 <= 1,
    ),
    "her_goal_maze.py": (
        12_000,
        r"goal in (\d+)% of episodes, (\S+) steps",
        lambda share, steps: share >= 8 and steps < 47,
    ),
    "unseen_levels.py": (
        120_000,
        r"10 levels: solves (\d+)% of its own and (\d+)%",
        lambda own, unseen: own > unseen + 15,
    ),
    "compare_cbim.py": (
        5000,
        r"CBIM: squared error (\S+),.*\n.*\n.* 4: squared error (\S+),",
        lambda one, four: four < one / 2,
    ),
    "dqn_maze.py": (
        30_000,
        r"goal in (\d+)% of episodes, (\S+) steps",
        lambda share, steps: share > 50 and steps < 100,
    ),
    "own_learner.py": (
        3000,
        r"0\.000000 +(\S+) +(\S+) +(\S+)",
        lambda *purities: min(purities) > 0.9,
    ),
    "own_part.py": (3000, r"Frozen error: (\S+)", lambda error: 0.22 < error < 0.3),
    "own_world.py": (
        1000,
        r"has (\d+) nodes\n.* is (\S+)\n.*\(1024, 2\)",
        lambda *found: found == (12, 0.81),
    ),
    "ppo_maze.py": (
        12_000,
        r"untrained: .*, (\S+) steps each\ntrained: .*, (\S+) steps",
        lambda before, after: 12 <= after < before,
    ),
    "ppo_on_beliefs.py": (
        2000,
        r"readings: .* (\d+)%.*\n.* (\d+)%.*\n.* (\d+)%.*\nBeliefMap has (\d+) nodes",
        lambda *found: all(5 < share < 80 for share in found[:3]) and found[3] >= 4,
    ),
    "ppo_on_estimates.py": (
        300,
        r"raw: (\S+) steps.*\nestimated: (\S+) steps",
        lambda *steps: all(12 <= n <= 200 for n in steps),
    ),
    "record_video.py": (60, r"wrote (\d+) frames", lambda frames: frames == 60),
    "recurrent_ppo_toy.py": (300, r"return (\S+) in 100 steps", lambda mean: 0 <= mean <= 50.5),
    "three_zones.py": (1500, r"error (\S+):.*\n.*\nerror (\S+):", lambda early, late: late < early),
    "tmgwr_map.py": (
        20_000,
        r"purity=([\d.]+),.*links_found=([\d.]+),",
        lambda *shares: min(shares) > 0.9,
    ),
}
WRITTEN = {
    "compare_cbim.py": "*.png",
    "own_learner.py": "*.png",
    "record_video.py": "videos/*.mp4",
    "tmgwr_map.py": "*.png",
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_an_example_prints_what_it_should(path, tmp_path, monkeypatch, capsys):
    steps, pattern, holds = EXAMPLES[path.name]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [path.name, "--steps", str(steps)])
    runpy.run_path(str(path), run_name="__main__")
    output = capsys.readouterr().out
    assert holds(*map(float, re.search(pattern, output).groups())), output
    if path.name in WRITTEN:
        (written,) = tmp_path.glob(WRITTEN[path.name])
        assert written.stat().st_size > 5000


@pytest.mark.parametrize("page", [p for p in PAGES if code_of(p)], ids=lambda page: page.name)
def test_a_pages_code_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = code_of(page).replace("150_000", "1000").replace("range(2)", "[0], steps=500")
    names = {}
    exec(code, names)
    assert len(names) > 2
    for written in re.findall(r'"(\w+\.(?:gif|png|npz))"', code):
        assert (tmp_path / written).stat().st_size > 500


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
