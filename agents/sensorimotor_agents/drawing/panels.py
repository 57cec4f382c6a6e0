"""Makes room on a frame."""

from collections.abc import Sequence

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering import canvas


def extend(frame: Array, width: int, height: int) -> Array:
    """Returns a larger frame with `frame` at its top left."""
    larger = canvas.blank(width, height)
    larger[: frame.shape[0], : frame.shape[1]] = frame
    return larger


def side_by_side(frames: Sequence[Array]) -> Array:
    """Returns the frames in a row."""
    row = canvas.blank(sum(f.shape[1] for f in frames), max(len(f) for f in frames))
    left = 0
    for frame in frames:
        row[: len(frame), left : left + frame.shape[1]] = frame
        left += frame.shape[1]
    return row
