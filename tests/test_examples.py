import re
import runpy
import sys

import pytest

from support import ROOT

BRIEF = {"record_video.py": 60}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_an_example_runs_briefly(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [path.name, "--steps", str(BRIEF.get(path.name, 300))])
    runpy.run_path(str(path), run_name="__main__")
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_manuals_gif_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/data.md").read_text("utf-8"), re.S)[0], {}
    )
    assert (tmp_path / "map.gif").stat().st_size > 10_000


def test_the_readmes_code_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    exec(code, {})
    assert capsys.readouterr().out
