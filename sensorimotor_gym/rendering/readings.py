"""Draws what each sensor of a maze reads: on the floor plan, and as a view of its own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import MOVES
from sensorimotor_gym.maze.motion import SIDES, heading_of
from sensorimotor_gym.maze.sensors import Symbols
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import Color, dot, pygame, surface_of, write

VIEW = 384
"""The side of a view, in pixels."""

_SYMBOL_COLORS = (canvas.ORANGE, canvas.SKY, canvas.PURPLE, canvas.MUTED, canvas.RED, canvas.BLUE)
_UP = np.array([0.0, -1.0])


class Moment(NamedTuple):
    """A reading, with the painter of the plan, and the agent's pose, pixel and radius there."""

    plan: Any
    sensor: Any
    pose: Array
    here: list[float]
    radius: float
    reading: Any


class Style(NamedTuple):
    """How one sensor is drawn, and what the legend calls that."""

    label: str
    draw_on_plan: Callable[[pygame.Surface, Moment], None]
    draw_view: Callable[[pygame.Surface, Moment], None] | None = None


def style_of(sensor: Any) -> Style:
    """Returns how a sensor is drawn."""
    return {
        "Position": Style("reading", _position),
        "Walls": Style("walls felt", _walls),
        "Symbols": Style("symbol read", _symbol),
        "Ranges": Style("ranges", _rays, _ranges_view),
        "Camera": Style("field of view", _field_of_view, _camera_view),
        "Grid": Style("edge of view", _edge_of_grid, _grid_view),
    }[type(sensor).__name__]


def floor_colors(sensor: Any, cells: int) -> Any:
    """Returns the colour of the floor, or of each cell if it carries a symbol."""
    if not isinstance(sensor, Symbols):
        return canvas.PAPER
    tints = np.array([canvas.blend(color, canvas.PAPER, 0.6) for color in _SYMBOL_COLORS])
    return tints[sensor.scattered(cells) % len(tints)]


def draw_arrow(surface: pygame.Surface, center: Any, ahead: Array, radius: float) -> None:
    """Draws on the agent's disc which way it faces."""
    corners = _turned(np.array([(0.8, 0), (-0.45, 0.5), (-0.15, 0), (-0.45, -0.5)]), ahead)
    pygame.draw.polygon(surface, canvas.PAPER, (center + radius * corners).tolist())


def _turned(vectors: Array, ahead: Array) -> Array:
    """Returns as `(x, y)` some vectors that are given as so far ahead and so far to the right."""
    turned: Array = vectors @ np.array([ahead, (-ahead[1], ahead[0])])
    return turned


def _position(surface: pygame.Surface, moment: Moment) -> None:
    reading = moment.plan.to_pixels(moment.reading).tolist()
    pygame.draw.line(surface, canvas.ORANGE, moment.here, reading, 2)
    dot(surface, reading, moment.radius + 3, canvas.ORANGE, ring=3)


def _walls(surface: pygame.Surface, moment: Moment) -> None:
    cell = moment.plan.cell_size
    for side in MOVES[SIDES[heading_of(*moment.pose[2:])][moment.reading > 0.5]]:
        middle, half = moment.here + side * cell / 2, side[::-1] * cell / 2
        pygame.draw.line(
            surface, canvas.ORANGE, (middle - half).tolist(), (middle + half).tolist(), 5
        )


def _symbol(surface: pygame.Surface, moment: Moment) -> None:
    color: Color = _SYMBOL_COLORS[int(moment.reading) % len(_SYMBOL_COLORS)]
    place = moment.here[0] + moment.radius, moment.here[1] - moment.radius
    dot(surface, list(place), 12, canvas.PAPER)
    dot(surface, list(place), 12, color, ring=3)
    write(surface, str(moment.reading), center=(place[0], place[1] + 1))


def _rays(surface: pygame.Surface, moment: Moment) -> None:
    tips = _turned(moment.sensor.rays, moment.pose[2:]) * moment.reading[:, None].clip(0)
    for tip in moment.plan.to_pixels(moment.pose[:2] + tips).tolist():
        pygame.draw.aaline(surface, canvas.ORANGE, moment.here, tip)
        dot(surface, tip, 4, canvas.ORANGE)


def _ranges_view(view: pygame.Surface, moment: Moment) -> None:
    view.fill(canvas.PAPER)
    middle, reach = [VIEW / 2, VIEW / 2], VIEW / 2 - 24
    pygame.draw.circle(view, canvas.FAINT, middle, reach, 2)
    write(
        view, f"{moment.sensor.reach:g} cells", 20, canvas.MUTED, bottomright=(VIEW - 8, VIEW - 6)
    )
    shares = (moment.reading[:, None] / moment.sensor.reach).clip(0, 1.1)
    for tip in (middle + _turned(moment.sensor.rays, _UP) * shares * reach).tolist():
        pygame.draw.line(view, canvas.ORANGE, middle, tip, 2)
        dot(view, tip, 5, canvas.ORANGE)
    dot(view, middle, 9, canvas.BLUE)
    draw_arrow(view, middle, _UP, 9)


def _field_of_view(surface: pygame.Surface, moment: Moment) -> None:
    length = max(moment.plan.cell_size * 0.5, 2 * moment.radius)
    for tip in moment.here + _turned(np.array([(1, -1), (1, 1)]), moment.pose[2:]) * length:
        pygame.draw.line(surface, canvas.ORANGE, moment.here, tip.tolist(), 3)


def _camera_view(view: pygame.Surface, moment: Moment) -> None:
    picture = surface_of(np.ascontiguousarray(moment.reading))
    pygame.transform.scale(picture, (VIEW, VIEW), view)


def _edge_of_grid(surface: pygame.Surface, moment: Moment) -> None:
    reach = moment.sensor.radius + 0.5
    near, far = moment.plan.to_pixels(moment.pose[:2] + np.array([[-reach], [reach]]))
    pygame.draw.rect(surface, canvas.ORANGE, (*near, *(far - near)), 2)


def _grid_view(view: pygame.Surface, moment: Moment) -> None:
    *walls, goal = moment.reading.reshape(moment.sensor.shape) > 0.5
    colors = np.where(walls[0][..., None] & (len(walls) == 1), canvas.MUTED, canvas.PAPER)
    colors[goal] = canvas.GREEN
    pygame.transform.scale(surface_of(colors.astype(np.uint8)), (VIEW, VIEW), view)
    cell = VIEW / len(goal)
    for thin, first in zip(walls, [(0, 0), (1, 1)], strict=True) if len(walls) > 1 else ():
        for place in np.argwhere(thin)[:, ::-1]:
            one, other = (cell * (place + np.array([first, (1, 0)]))).tolist()
            pygame.draw.line(view, canvas.MUTED, one, other, 2)
    dot(view, [VIEW / 2, VIEW / 2], max(cell * 0.4, 3), canvas.BLUE)
