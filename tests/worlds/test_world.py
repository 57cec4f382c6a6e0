import numpy as np
import pytest

from sensorimotor_gym import World

TABLES = {
    "next_states": [[0, 1], [1, 2], [2, 0]],
    "observations": np.eye(3),
    "rewards": np.zeros((3, 2)),
    "terminal": [False, False, True],
    "start_states": [0],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"next_states": [[0, 1], [1, -1], [2, 0]]}, "states from 0 to 2, got -1"),
        ({"start_states": [3]}, "states from 0 to 2, got 3"),
        ({"start_states": []}, "start_states must have shape"),
        ({"start_states": [True, False, False]}, "not a mask"),
        ({"terminal": [2]}, r"terminal must have shape \(3,\)"),
        ({"rewards": np.zeros(3)}, r"rewards must have shape \(3, 2\)"),
        ({"observations": np.full((3, 1), np.nan)}, "finite"),
        ({"slip_probability": 7}, "slip_probability"),
    ],
)
def test_tables_that_a_kernel_would_misread_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        World(**TABLES | change)
