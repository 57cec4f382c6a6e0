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
