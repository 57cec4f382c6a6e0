"""Random sequences of public calls. Each works or is refused, and none leaves an array."""

import contextlib
import copy
import inspect
import pickle
import warnings

import gymnasium as gym
import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sensorimotor_agents as sa
from saved_files import AGENTS, MAPS
from support import SMALL, make

REFUSALS = ValueError, TypeError, AttributeError, gym.error.ResetNeeded
ODD_VALUES = [0, 1, 2, -1, 0.5, 300, 10**12, None, "x", True, [3, 3], np.zeros(2)]
ODD_VALUES += [sa.LocalExperts(), sa.MemoryExperts(), sa.GasRegions(max_regions=2), sa.TMGWR()]
sequences = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 2**32)), min_size=8, max_size=25)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def disguised(rng, array, folder):
    """Returns the same numbers as another kind of array."""
    array = np.array(array)
    np.save(path := folder / f"{rng.integers(2**62)}.npy", array)
    unaligned = np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    forms = [array, array, array.tolist(), np.asfortranarray(array), unaligned]
    forms += [array.repeat(2, axis=0)[::2], array.astype(array.dtype.newbyteorder())]
    forms += [np.load(path, mmap_mode="r"), array.astype(pick(rng, ["f2", "f4", "u1", "i4", "?"]))]
    return pick(rng, forms)


def random_stream(rng, folder, sensors=None, actions=None):
    steps, sensors = pick(rng, [1, 2, 9, 300, 1500]), sensors or pick(rng, [2, 2, 2, 2, 1, 5])
    taken = rng.integers(actions or pick(rng, [1, 4, 4, 4, 40]), size=steps)
    places = rng.normal(size=(40, sensors)).round()[taken].cumsum(axis=0) % pick(rng, [2, 7, 900])
    readings = places + rng.normal(size=places.shape) * pick(rng, [0, 0, 0.05, 0.5])
    readings *= pick(rng, [1, 1, 1, 1, 1e-300, 1e-160, 1e90])
    readings[rng.integers(steps)] = pick(rng, [0, 0, 0, 0, -9999, 1e100, 5e-324, np.nan])
    return [disguised(rng, part, folder) for part in (readings, taken, rng.random(steps) < 0.02)]


def cloned(rng, value, folder):
    way = rng.integers(5)
    if way == 0:
        joblib.dump(value, path := folder / f"{rng.integers(2**62)}.joblib")
        return joblib.load(path, mmap_mode=pick(rng, ["r", "r+", "c"]))
    if way == 1:
        buffers = []
        data = pickle.dumps(value, 5, buffer_callback=buffers.append)
        return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])
    return [copy.copy, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))][way - 2](value)


def meddle(rng, target):
    """Assigns to a public attribute, or writes into the array that it gives, at any depth."""
    names = [n for n in dir(target) if not n.startswith("_") and n not in ("env", "num_timesteps")]
    name = pick(rng, [n for n in names if not inspect.isroutine(getattr(type(target), n, None))])
    value = getattr(target, name)
    if isinstance(value, np.ndarray):
        value[...] = 10**9
    elif type(value).__module__.startswith("sensorimotor") and rng.random() < 0.6:
        meddle(rng, value)
    elif not name.isupper() and name != "has_action_links":
        setattr(target, name, copy.deepcopy(pick(rng, ODD_VALUES)))


def use_map(call, rng, m, contexts, folder):
    match call % 8:
        case 0 | 1:
            pick(rng, [m.fit, m.partial_fit, m.partial_fit])(*random_stream(rng, folder))
        case 2:
            pick(rng, [m.predict, m.belief, m.forecast])(*random_stream(rng, folder))
        case 3 | 4:
            contexts.append(m.new_context())
            context, learn = pick(rng, contexts), rng.random() < 0.8
            readings, actions, starts = (part[:200] for part in random_stream(rng, folder))
            for reading, action, start in zip(readings, actions, starts, strict=True):
                m.step(context, reading, None if start else action, learn)
                m.estimate(context)
        case 5:
            contexts.append(cloned(rng, pick(rng, [*contexts, m.new_context()]), folder))
        case 6:
            assert set(m.renumbering().values()) <= set(m.to_networkx())
        case 7:
            meddle(rng, m)


def use_agent(call, rng, agent, states, folder):
    readings, actions, starts = random_stream(rng, folder, 2, 4)
    match call % 8:
        case 0 | 1:
            agent.learn(pick(rng, [1, 30, 400]))
        case 2:
            state = pick(rng, [None, *states])
            for reading in readings[:30]:
                _, state = agent.predict(reading, state, deterministic=rng.random() < 0.5)
            states.append(cloned(rng, state, folder))
        case 3 | 4 if isinstance(agent, sa.MapAgent):
            use_map(rng.integers(8), rng, agent.map, [], folder)
        case 5 if isinstance(agent, sa.MapAgent):
            agent.set_goal(pick(rng, [None, readings[0]]))
            assert all(isinstance(node, int) for node in agent.route)
        case 3 | 4:
            context = cloned(rng, agent.new_context(), folder)
            for reading, action, start in zip(readings[:200], actions, starts, strict=False):
                agent.observe(context, reading, None if start else action, rng.random() < 0.8)
                assert agent.choose(context) in agent.env.action_space
        case 5:
            agent.forecast(readings, actions, starts)
        case 6:
            sa.random_walk(agent.env, 5, 0)
        case 7:
            meddle(rng, agent)


def new_learner(name, rng):
    limit = pick(rng, [2, 30, 4000])
    if name in MAPS:
        return getattr(sa, name)(max_nodes=limit)
    env = make("Maze7-noisy-v0", max_episode_steps=90)
    if name == "MapAgent":
        return sa.MapAgent(env, new_learner(pick(rng, ["TMGWR", "BeliefMap"]), rng), seed=0)
    regions = (sa.ErrorRegions if name == "MemoryCBIM" else sa.GasRegions)(
        max_regions=min(limit, 99)
    )
    experts = (
        {"experts": sa.MemoryExperts(units=4, features=4, replay_size=99)} if "Mem" in name else {}
    )
    return getattr(sa, name)(env, regions=regions, history_size=50, seed=0, **experts)


@pytest.mark.parametrize("name", MAPS + AGENTS)
@settings(max_examples=25)
@given(calls=sequences)
def test_learners(name, calls, tmp_path_factory):
    folder, streams = tmp_path_factory.mktemp("calls"), []
    learners = [new_learner(name, np.random.default_rng(calls[0]))]
    with warnings.catch_warnings(action="ignore"):
        for call, seed in calls:
            rng = np.random.default_rng([call, seed])
            learner = pick(rng, learners)
            if call % 10 == 9:
                learners.append(cloned(rng, learner, folder))
                continue
            with contextlib.suppress(*REFUSALS):
                (use_map if name in MAPS else use_agent)(call, rng, learner, streams, folder)
        for learner in learners:
            whole = getattr(learner, "map", learner)
            whole.save(folder / "file")
            loaded = type(whole).load(folder / "file", *[whole.env] if "CBIM" in name else [])
            size = "n_regions" if "CBIM" in name else "n_nodes"
            assert getattr(loaded, size) == getattr(whole, size)


@given(calls=sequences)
def test_the_vector_env(calls, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    mode = pick(np.random.default_rng(calls[0]), list(gym.vector.AutoresetMode))
    settings = {"layout": SMALL, "noise_variance": 1, "slip_probability": 0.2}
    envs = [gym.make_vec("CustomMaze-v0", 3, autoreset_mode=mode, max_episode_steps=7, **settings)]
    envs[0].reset(seed=0)
    for call, seed in calls:
        rng = np.random.default_rng([call, seed])
        env = pick(rng, envs)
        with contextlib.suppress(*REFUSALS):
            if call % 5 == 0:
                options = {"reset_mask": rng.random(3) < 0.5, "goal": rng.integers(1, 4, 2)}
                env.reset(options=options)
            elif call % 5 == 1:
                envs.append(cloned(rng, env, folder))
            elif call % 5 == 2:
                pick(rng, env.get_attr("world")).next_states[:] = 10**9
            else:
                for actions in rng.integers(pick(rng, [4, 4, 5]), size=(9, 3)):
                    assert env.step(disguised(rng, actions, folder))[4]["state"].max() < 12
