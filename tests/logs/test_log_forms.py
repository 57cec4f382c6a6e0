import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensorimotor_agents import map_log, read_log
from support import cli

pytestmark = pytest.mark.filterwarnings("ignore:left out")
WORDS, MOVES = (
    np.array(["down", "left", "right", "up"]),
    np.array([(0, -1), (-1, 0), (1, 0), (0, 1)]),
)
N = 300
ROWS = np.arange(N)
DATES = pd.Series(pd.Timestamp("2026-03-01 23:59:45") + pd.to_timedelta(ROWS * 100, "ms"))
CLOCKS = {
    "seconds": {"Time (s)": ROWS / 10},
    "jitter": {"t": ROWS / 10 + np.random.default_rng(0).uniform(0, 0.02, N)},
    "ISO dates": {"when": DATES.dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ")},
    "day first": {"Datum": DATES.dt.strftime("%d/%m/%Y %H:%M:%S.%f")},
    "ROS 2": {"stamp.sec": 1_700_000_000 + ROWS // 10, "stamp.nanosec": ROWS % 10 * 10**8},
    "no names": {"a": 1_700_000_000 + ROWS // 10, "b": ROWS % 10 * 10**5},
    "rostopic": {"%time": 17 * 10**17 + ROWS * 10**8, "header.seq": (ROWS + 99) % 256, "f": "odom"},
    "repeated": {"timestamp": ROWS // 4},
}
seeds, clocks = st.integers(0, 999), st.sampled_from(list(CLOCKS))


def drive(seed, steps=N):
    """A random drive on a grid of four by four."""
    actions, places = np.random.default_rng(seed).integers(4, size=steps), [np.zeros(2)]
    for action in actions[:-1]:
        places.append((places[-1] + MOVES[action]).clip(0, 3))
    return pd.DataFrame(np.array(places) / 2, columns=["x", "y"]).assign(move=WORDS[actions])


def timed(frame, clock="seconds"):
    return pd.concat([pd.DataFrame(CLOCKS[clock]), frame], axis=1)


def steps_of(log):
    """The steps that a map would link, in order."""
    moves = [log.action_names[n] for n in log.actions]
    rows = log.observations[:, :2].tolist()
    return [(*rows[t - 1], moves[t - 1], *rows[t]) for t in np.flatnonzero(~log.episode_starts)]


def steps_without(frame, lost=()):
    rows = frame[["x", "y", "move"]].to_numpy().tolist()
    return [(*rows[t], *rows[t + 1][:2]) for t in ROWS[:-1] if not {t, t + 1} & set(lost)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(frame, **options):
        frame.to_csv(path, **{"index": False} | options)
        return path

    path = tmp_path_factory.mktemp("logs") / "log.csv"
    return save


@given(seed=seeds, clock=clocks, way=st.sampled_from([1, -1]), sep=st.sampled_from(",;\t"))
def test_time_gives_the_order_and_the_breaks(saved, seed, clock, way, sep):
    frame, lost = timed(drive(seed), clock), range(40 + seed % 90, 60 + seed % 90)
    kept = frame.drop(lost)[::way]
    for source in (saved(kept, sep=sep, decimal=".,"[sep == ";"]), kept):
        log = read_log(source, "move")
        assert log.sensor_names == ["x", "y"]
        assert steps_of(log) == steps_without(frame, lost)


def test_a_counter_that_restarts_is_a_break_and_shuffled_rows_are_sorted():
    log = read_log(drive(0).assign(k=ROWS % 70), "move")
    assert (log.left_out, np.flatnonzero(log.episode_starts).tolist()) == (["k"], [*ROWS[::70]])
    shuffled = timed(drive(0)).sample(frac=1, random_state=0)
    assert steps_of(read_log(shuffled, "move")) == steps_without(drive(0))
    assert read_log(drive(0).set_index(DATES)[::-1], "move").lines[0] == N


def test_dates_outrank_an_index_and_a_steady_turn_is_a_reading():
    frame = timed(drive(0), "ISO dates").assign(yaw=ROWS * 9 % 360)[::-1]
    log = read_log(frame.assign(id=ROWS), "move")
    assert (log.sensor_names, steps_of(log)) == (["x", "y", "yaw"], steps_without(drive(0)))


def test_a_header_that_is_short_of_a_name_is_mended_or_refused(tmp_path):
    rows = drive(0).to_csv(sep=" ", index=False).splitlines()
    stamps = ["time", *DATES.astype(str)]
    (tmp_path / "log").write_text("\n".join(map(" ".join, zip(stamps, rows, strict=True))))
    assert steps_of(read_log(tmp_path / "log", "move")) == steps_without(drive(0))
    (tmp_path / "log").write_text(drive(0).to_string())
    with pytest.raises(ValueError, match="header has 3 names, but the next row has 4 cells"):
        read_log(tmp_path / "log", "move")


def test_an_episode_column_is_known_by_its_name():
    assert read_log(drive(0).assign(trial=ROWS // 50), "move").episode_starts.sum() == 6


def test_a_falling_column_is_not_taken_for_time_unasked():
    frame = drive(0).assign(volts=12 - ROWS / 100)
    assert steps_of(read_log(frame, "move")) == steps_without(frame)
    backwards = pd.concat([pd.Series(ROWS, name="zeit"), drive(0)], axis=1)[::-1]
    with pytest.raises(ValueError, match=r"falls at every row.*time=1"):
        read_log(backwards, "move")
    assert steps_of(read_log(backwards, "move", time=1)) == steps_without(frame)


@given(
    seed=seeds,
    word=st.sampled_from(["", "NaN", "inf", "-inf", "N/A", "null"]),
    lost=st.sets(st.integers(0, N - 1), min_size=1, max_size=60),
    columns=st.sampled_from([["x"], ["y"], ["x", "y"]]),
    has_time=st.booleans(),
)
def test_nothing_is_linked_across_a_missing_reading(saved, seed, word, lost, columns, has_time):
    frame = timed(drive(seed)) if has_time else drive(seed)
    holed = frame.astype(object)
    holed.loc[list(lost), columns] = word
    log = read_log(saved(holed), "move")
    assert steps_of(log) == steps_without(frame, lost)
    assert f"missing at {len(lost)} step" in " ".join(log.notes)


@given(seed=seeds, split=st.booleans(), has_time=st.booleans(), on_change=st.booleans())
def test_each_topic_on_its_own_rows(saved, seed, split, has_time, on_change):
    frame = timed(drive(seed)).rename(columns={"Time (s)": "t"})
    moves = frame[frame["move"] != frame["move"].shift()] if on_change else frame
    topics = [frame[["t", *each]] for each in ([["x"], ["y"]] if split else [["x", "y"]])]
    topics += [moves[["t", "move"]], frame[["t"]][::20].assign(volts=12 - ROWS[::20] / 99)]
    rows = pd.concat(each.assign(t=each["t"] + n / 100) for n, each in enumerate(topics))
    log = read_log(saved(rows.sort_values("t").iloc[:, 1 - has_time :]), "move")
    assert steps_of(log) == steps_without(frame)


def test_a_missing_command_links_to_nothing():
    frame = drive(0)
    log = read_log(frame.assign(move=frame["move"].mask(ROWS == 7)), "move")
    assert np.flatnonzero(log.episode_starts).tolist() == [0, 8]
    assert np.flatnonzero(~log.has_action).tolist() == [7]


def test_flags_are_readings_and_text_is_passed_over(saved):
    frame = drive(0).assign(bump=ROWS % 3 == 0, robot="r2", spare=np.nan)
    log = read_log(saved(frame), "move")
    assert log.sensor_names == ["x", "y", "bump"]
    assert log.observations[:4, 2].tolist() == [1, 0, 0, 1]
    assert "The column 'robot' holds text, so that is left out." in log.notes


def test_ranges_that_are_mostly_infinite_somewhere_are_capped():
    ranges = np.random.default_rng(0).uniform(1, 5, (N, 30))
    log = read_log(pd.DataFrame(np.where(ranges > 4, np.inf, ranges)))
    np.testing.assert_allclose(log.observations, ranges.clip(max=4), atol=0.2)


@given(seed=seeds, noise=st.sampled_from([0, 0.02, 0.1]))
def test_commands_in_two_columns_are_grouped_if_noisy(seed, noise):
    frame = drive(seed)
    truth = np.searchsorted(WORDS, frame.pop("move"))
    frame[["vx", "vy"]] = np.random.default_rng(seed).normal(MOVES[truth], noise)
    log = read_log(frame, "vx,vy")
    assert len(log.action_names) == len(set(zip(truth, log.actions, strict=True))) == 4


def test_drift_a_sentinel_and_no_commands_leave_the_map_as_it_is():
    frame = drive(1, 600).assign(volts=np.linspace(12.6, 11.8, 600))
    frame.loc[[10, 200], "x"] = 65535
    result = map_log(frame, "move")
    assert result.map.n_nodes == 16
    assert result.error < 0.2 * result.baseline
    assert "ignores 1 sensor as noise, drift or echoes of others ('volts')" in result.report()
    assert map_log(drive(1, 600)[["x", "y"]]).map.n_nodes == 16


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["steady", "in steps", "wandering"])
def test_the_map_ignores_a_drift_in_a_short_log(seed, kind):
    steady, wandering = np.linspace(12.6, 11.6, 400), np.random.default_rng(seed).normal(size=400)
    drift = {"steady": steady, "in steps": steady.round(1), "wandering": wandering.cumsum()}[kind]
    assert map_log(drive(seed, 400).assign(v=drift), "move").map.n_nodes == 16


def test_a_drift_is_ignored_though_the_robot_drives_in_laps():
    angles = np.cumsum(np.resize([0.05] * 30 + [0.1] * 20, 2000))
    laps = pd.DataFrame({"x": np.cos(angles), "y": np.sin(angles), "v": 12 - np.arange(2000) / 999})
    report = map_log(laps.assign(move=np.resize([0] * 29 + [1] * 20 + [0], 2000)), "move").report()
    assert "of others ('v')" in report


def test_a_route_leads_from_one_rows_place_to_anothers(saved):
    frame = drive(2, 600)
    goal = int((frame["x"] + frame["y"]).argmax())
    path = saved(frame)
    options = "--action", "move", "--out", "out", "--plot", "y,x", "--route"
    done = cli("map", path, *options, f"2,{goal + 2}", cwd=path.parent)
    assert "follows 6 links" in done.stdout
    assert not done.stderr
    assert sorted(map_log(path, "move").route(2, goal + 2)) == ["right"] * 3 + ["up"] * 3
    with pytest.raises(ValueError, match="axes must be two of the sensors 'x', 'y'"):
        map_log(path, "move", plot="x,z")


@given(data=st.data(), clock=clocks)
@pytest.mark.parametrize("size", [1, 30, 3000])
@pytest.mark.filterwarnings("error")
def test_damaged_text_is_read_or_gives_a_value_error(saved, size, data, clock):
    path = saved(timed(drive(0), clock)[:40])
    text = path.read_text()
    for _ in range(3):
        at, junk = data.draw(st.integers(0, len(text))), data.draw(st.text(',;\t\n "#-.:e019xé\0'))
        text = text[:at] + junk + text[at + data.draw(st.integers(0, size)) :]
    path.write_text(text)
    try:
        log = read_log(path, "move")
    except ValueError as error:
        message = str(error)
    else:
        assert np.isfinite(log.observations).all()
        assert len(log.observations) == len(log.actions) == len(log.lines)
        return
    assert any(word in message for word in ("column", "row", "table", "sensors", "step"))
