"""What the pictures of `render_mode="ansi"` share."""

from sensorimotor_gym.arrays import Array


def as_lines(grid: Array) -> str:
    """Returns a grid of characters as text."""
    return "".join("".join(row) + "\n" for row in grid.tolist())
