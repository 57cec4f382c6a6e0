from sensorimotor_agents.planning.best_episode import CONFIRMATIONS, BestEpisode


def play(best, actions, pay=1.0):
    """An episode whose reading is the sum of the actions so far, and whose last step pays."""
    best.begin([0], exploiting=True)
    for step, action in enumerate(actions, 1):
        best.note(action, [sum(actions[:step])], pay * (step == len(actions)))
    if best.current:
        best.end(usual_reward=0)


def trusting(actions):
    best = BestEpisode(0.9)
    for _ in range(CONFIRMATIONS + 1):
        assert not best.trusted
        play(best, actions)
    return best


def test_an_episode_is_trusted_once_replays_have_repeated_it():
    best = trusting([1, 2, 1])
    assert [best.trusted_action(t, [x]) for t, x in enumerate([0, 1, 3, 4])] == [1, 2, 1, None]
    assert best.trusted_action(1, [7]) is None


def test_only_a_better_episode_is_replayed():
    best = trusting([1, 2, 1])
    play(best, [1, 1, 1, 1])
    assert not best.candidate
    play(best, [2, 2])
    best.begin([0], exploiting=False)
    assert best.is_replay
    assert best.replayed_action() == 2


def test_luck_and_an_ending_that_pays_nothing_are_never_trusted():
    lucky, dead = BestEpisode(0.9), BestEpisode(0.9)
    for pay in [1, 1, 0, *[1] * 10]:
        play(lucky, [1], pay)
        play(dead, [1], 0)
    assert not lucky.trusted
    assert not dead.trusted


def test_a_trusted_episode_is_dropped_when_the_world_changes():
    best = trusting([1, 2, 1])
    for _ in range(10):
        play(best, [1, 2, 1], 0)
    assert not best.trusted
    assert best.is_repeatable


def walk(best, actions, look=lambda place: place, pay=lambda steps: 1.0):
    """An episode on a ring of six places, which ends at place 3. A replay overrules the actions."""
    best.begin([look(0)], exploiting=True)
    place, taken, own = 0, [], iter(actions)
    while place != 3:
        action = best.replayed_action() if best.current else None
        taken.append(next(own, 1) if action is None else action)
        place = (place + taken[-1]) % 6
        best.note(taken[-1], [look(place)], pay(len(taken)) * (place == 3))
    if best.current:
        best.end(usual_reward=0)
    return taken


def test_loops_are_cut_from_the_best_episode_though_the_pay_depends_on_the_time():
    best = BestEpisode(0.9)
    for _ in range(CONFIRMATIONS + 5):
        walk(best, [0, 1, 5, 0, 1, 0, 1, 1], pay=lambda steps: 1 - steps / 100)
    assert [action for action, _, _ in best.trusted[1:]] == [1, 1, 1]


def test_a_known_step_replaces_a_detour():
    best = BestEpisode(0.9)
    walk(best, [2, 0, 0, 0, 0, 0, 1], pay=lambda steps: 0)
    for _ in range(CONFIRMATIONS + 3):
        walk(best, [1, 1, 1])
    assert [action for action, _, _ in best.trusted[1:]] == [2, 1]


def test_cuts_between_look_alikes_are_tried_and_then_left():
    best, look = BestEpisode(0.9), lambda place: 1 if place == 2 else place
    for _ in range(CONFIRMATIONS + 4):
        walk(best, [1, 1, 1], look, lambda steps: steps == 3)
    assert best.needed
    best.begin([0], exploiting=False)
    assert best.replayed_action() is None
    assert len(best.trusted) == 4
