"""Plots a curious agent's error and progress under an env's frame."""

import numpy as np

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.drawing.panels import extend
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import Color, pygame, surface_of, write

_MIN_WIDTH, _HEIGHT = 440, 160
_POINTS, _PLOTTED_STEPS = 60, 6000


def paint_curves(frame: Array, agent: CBIM, caption: str) -> Array:
    """Returns the frame with a plot of error and one of progress below it, over the history."""
    history = agent.latest(agent.history_size, _PLOTTED_STEPS)
    top = len(frame)
    width = max(frame.shape[1], _MIN_WIDTH)
    frame = extend(frame, width, top + _HEIGHT)
    surface = surface_of(frame)
    write(surface, caption, 22, topleft=(14, top + 4))
    plots = [("error", history.error, canvas.RED), ("progress", history.progress, canvas.GREEN)]
    for column, (name, values, color) in enumerate(plots):
        box = pygame.Rect(52 + column * width // 2, top + 50, width // 2 - 72, _HEIGHT - 74)
        write(surface, name, 20, color, bottomleft=(box.left, box.top - 4))
        pygame.draw.rect(surface, canvas.FAINT, box, 1)
        if len(values) > 1:
            _plot(surface, box, values, color)
            first = history.step[0]
            last = history.step[-1] + 1
            write(surface, f"{first:,}", 17, canvas.MUTED, topleft=(box.left, box.bottom + 4))
            write(surface, f"step {last:,}", 17, canvas.MUTED, topright=(box.right, box.bottom + 4))
    return frame


def _plot(surface: pygame.Surface, box: pygame.Rect, values: Array, color: Color) -> None:
    edges = np.linspace(0, len(values), min(_POINTS, len(values)) + 1).astype(int)
    means = np.add.reduceat(values, edges[:-1]) / np.diff(edges)
    low = min(means.min(), 0.0)
    high = max(means.max(), 0.01)
    xs = np.linspace(box.left, box.right - 1, len(means))
    ys = box.bottom - 1 - (means - low) / (high - low) * (box.height - 2)
    pygame.draw.lines(surface, color, False, np.column_stack([xs, ys]).tolist(), 2)
    write(surface, f"{high:.2f}", 17, canvas.MUTED, topright=(box.left - 4, box.top))
    write(surface, f"{low:.2f}", 17, canvas.MUTED, bottomright=(box.left - 4, box.bottom))
