from types import SimpleNamespace

import numpy as np
import pytest

from sensorimotor_agents.planning.beliefs import Sight
from sensorimotor_agents.planning.link_plan import LinkPlan
from sensorimotor_agents.planning.mdp import Mdp
from sensorimotor_agents.planning.stream_state import StreamState


def choice_between_doors(pay_for_waiting, starts):
    """States 0 and 1 look alike, and hide the prize behind different doors. Action 0 waits."""
    targets = np.array([0, 2, 2, 1, 2, 2, 2, 2, 2])
    rewards = np.array([pay_for_waiting, 1, 0, pay_for_waiting, 0, 1, 0, 0, 0.0])
    mdp = Mdp(np.ones((3, 3)), np.arange(10), targets, np.ones(9), rewards, 1.0 * (targets == 2))
    plan = LinkPlan(mdp, 0.99, Sight(np.array([0, 0, 1]), np.zeros(2), np.array(starts)))
    learner = SimpleNamespace(hypotheses=lambda _: [(0, 0.6), (1, 0.4)])
    return plan.best_action(learner, StreamState(None, slot=0, chance=0.6))


@pytest.mark.parametrize("starts", [[0.6, 0.4, 0], [0, 0, 1.0]], ids=["foreseen", "unforeseen"])
def test_a_guess_is_not_put_off_by_a_step_that_shows_nothing(starts):
    assert choice_between_doors(0, starts) == 1
    assert choice_between_doors(0.1, starts) == 0
