import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sensorimotor_agents import BeliefMap, map_log, paper_walk, read_log
from support import cli, make

WALK = paper_walk(make("Maze7-noisy-v0"), 3000, seed=0)
LOG = pd.DataFrame(
    {
        "time": np.arange(3000) / 10,
        "x (mm)": (WALK.observations[:, 0] * 1000.0).round(1),
        "=y<m>": WALK.observations[:, 1].round(3),
        "Move": np.array(["up", "=down()", "<right>", "left"])[WALK.actions],
        "run": WALK.episode_starts.cumsum(),
        "cell": WALK.states,
    }
)
ROLES = {"episode": "run", "state": "cell"}


def test_a_log_becomes_a_map_and_its_text_stays_text(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    with pytest.warns(UserWarning, match="left out 'time'"):
        result = map_log(tmp_path / "log.csv", "move", tmp_path, **ROLES)
    assert result.purity > 0.97
    assert result.error < 0.5 * result.baseline
    assert BeliefMap.load(tmp_path / "map.npz").n_nodes == result.map.n_nodes
    graph = nx.read_graphml(tmp_path / "map.graphml")
    assert {action for *_, action in graph.edges(data="action")} == set(LOG["Move"])
    assert all(set(values) == {"x (mm)", "=y<m>"} for _, values in graph.nodes(data=True))
    edge_ids = re.findall(r'<edge .* id="(\w+)"', (tmp_path / "map.graphml").read_text())
    assert len(set(edge_ids)) == result.map.n_links
    rows = pd.read_csv(tmp_path / "nodes.csv")
    assert "'=down()" in set(rows["action"])
    assert rows["node"].tolist() == result.nodes.tolist()


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"sep": ";", "decimal": ",", "lineterminator": "\r\n"}, "\ufeff"),
        ({"sep": "\t"}, "Trial 4\n\n"),
        ({"header": False}, ""),
    ],
)
def test_logs_as_people_save_them(options, title, tmp_path):
    (tmp_path / "log").write_bytes((title + LOG.to_csv(index=False, **options) + "\n").encode())
    log = read_log(tmp_path / "log", 4, episode=5, state=6)
    np.testing.assert_allclose(log.observations, LOG.iloc[:, 1:3], atol=1e-4)
    assert [log.action_names[n] for n in log.actions] == LOG["Move"].tolist()
    np.testing.assert_array_equal(log.episode_starts, WALK.episode_starts)


@pytest.mark.parametrize(
    ("value", "action", "message"),
    [
        ("far", "Move", "row 7, column 2 ('x (mm)'): 'far' is not a number"),
        ("1", "command", "there is no column 'command'"),
        ("1", "1", "too many for actions"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(value, action, message, tmp_path):
    broken = LOG.astype(object)
    broken.iloc[5, 1] = value
    broken.to_csv(tmp_path / "log.csv", index=False)
    done = cli("map", "log.csv", "--action", action, "--out", "out", cwd=tmp_path, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,5;1.400;up", "'1.400' has a point where other numbers have a comma"),
        ('1,"1,400",up', "the comma in '1,400' may mark decimals or thousands"),
        ("1,3 m,up", "'3 m' is not a number"),
    ],
)
def test_a_number_that_could_be_misread_is_refused(row, message, tmp_path):
    (tmp_path / "log").write_text(f"{row}\n" * 9)
    with pytest.raises(ValueError, match=f"row 1, column 2: {message}"):
        read_log(tmp_path / "log", 3)


def test_comments_and_gaps_keep_the_line_numbers_and_a_long_row_is_refused(tmp_path):
    rows = ["# robot 4", "x,move", *["2,1", "1,2", "", "# lunch", ",,"] * 4]
    (tmp_path / "log").write_text("\n".join(rows))
    log = read_log(tmp_path / "log", "move")
    assert (log.lines[:4].tolist(), log.action_names) == ([3, 4, 8, 9], ["1", "2"])
    (tmp_path / "log").write_text("\n".join([*rows, "1,2,3"]))
    with pytest.raises(ValueError, match="row 23 has a value in column 3"):
        read_log(tmp_path / "log", "move")


def test_numbered_actions_stay_numbers_and_may_first_come_late(tmp_path):
    LOG.assign(Move=np.r_[WALK.actions[:-1] - 1, 7]).to_csv(tmp_path / "log.csv", index=False)
    result = map_log(tmp_path / "log.csv", "Move", tmp_path, sensors=[2, 3], **ROLES)
    assert set(pd.read_csv(tmp_path / "nodes.csv")["action"]) == {-1, 0, 1, 2, 7}
    assert result.map.n_actions is None


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_numpys_savetxt_with_its_header_in_a_comment(separator, tmp_path):
    rows, header = np.c_[WALK.observations, WALK.actions], separator.join(["x", "y", "move"])
    np.savetxt(tmp_path / "log", rows, delimiter=separator, header=header, footer="done, at last")
    log = read_log(tmp_path / "log", "move")
    assert log.sensor_names == ["x", "y"]
    np.testing.assert_allclose(np.c_[log.observations, log.actions], rows)
