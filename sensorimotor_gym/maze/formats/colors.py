"""Opens a picture, and sorts its pixels into ink, unknown ground and coloured marks."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.maze.formats.hints import FLOOR, GOAL, START, WALL

MAX_PIXELS = 25_000_000
HUES = "red", "yellow", "green", "cyan", "blue", "magenta"
USUAL_MARKS = {"green": START, "red": GOAL}
_HUE_ENDS = [20, 50, 118, 138, 190, 235]
"""Where each hue ends, on Pillow's circle of 256."""
_PASTEL = 160
_LEAST_VALUE = 96
"""A JPEG tints the black beside a mark, but leaves it darker than this."""
_LEAST_CHROMA, _LEAST_CONTRAST, _LEAST_SHARE, _TOLERANCE = 60, 40, 0.002, 8


class Colors(NamedTuple):
    """What a picture shows.

    Attributes:
        ink: How dark each pixel is, from 0 for the lighter ground to 1 for the darker one.
        unknown: Whether it is of a third, grey ground, as in a robot's occupancy map.
        marks: For each hue that is not a ground, its pixels.
    """

    ink: Array
    unknown: Array
    marks: dict[str, Array]


def read_colors(path: Path, legend: Mapping[str, str]) -> Colors:
    """Returns the colours of a picture."""
    for name in legend:
        check_choice("a picture's legend's key", name, ["black", "white", "grey", *HUES])
    picture = _opened(path)
    light = np.asarray(picture.convert("L"))
    marks = _marks_of(picture, light) if picture.mode == "RGB" else {}
    is_ground = ~np.any([np.zeros(light.shape, bool), *marks.values()], axis=0)
    counts = np.bincount(light[is_ground], minlength=256)
    few = min(_LEAST_SHARE * light.size, int(counts.sum()) - 1)
    dark = int(np.searchsorted(counts.cumsum(), few, "right"))
    bright = 255 - int(np.searchsorted(counts[::-1].cumsum(), few, "right"))
    if bright - dark < _LEAST_CONTRAST:
        dark, bright = 0, 255
    # A grey between the two is a third ground, or else it is the true floor or wall, and what lies
    # beyond it is a caption or the ringing of a JPEG.
    between = np.arange(bright - (bright - dark) * 7 // 10, bright - (bright - dark) // 9)
    grey = int(between[counts[between].argmax()])
    is_grey = (np.abs(light.astype(np.int16) - grey) < _TOLERANCE) & is_ground
    is_ros = counts[[0, 205, 254, 255]].sum() == light.size
    unknown = np.zeros_like(is_grey)
    if counts[grey] > few and (is_ros or _is_patchy(is_grey)):
        is_lighter = (light > grey + 2 * _TOLERANCE) & is_ground
        if not (is_ros or _is_patchy(is_lighter)):
            bright = grey
        elif _reaches_across((light < grey - 2 * _TOLERANCE) & is_ground, is_lighter, 0.25):
            unknown = is_grey
        else:
            dark = grey
    shades = np.clip((bright - np.arange(256, dtype=np.float32)) / (bright - dark), 0, 1)
    ink = shades[light] * (is_ground & ~unknown)
    return Colors(ink, unknown & (legend.get("grey", WALL) != FLOOR), marks)


def _opened(path: Path) -> Image.Image:
    """Returns a picture upright, on white, and in 8 bits."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise OSError(f"it has {file.width} by {file.height} pixels, over {MAX_PIXELS:,}")
            picture = ImageOps.exif_transpose(file)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a maze picture: {error}") from None
    if picture.mode[0] in "IF":  # Pillow would clip these, and not scale them.
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
        return Image.fromarray((values * (255 / (values.max() or 1))).round().astype(np.uint8))
    if picture.has_transparency_data:
        on_white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(on_white, picture.convert("RGBA"))
    picture = picture.convert("L" if picture.mode in ("1", "L") else "RGB")
    lowest, highest = picture.convert("L").getextrema()
    return ImageOps.autocontrast(picture) if (lowest, highest) == (0, 1) else picture


def _marks_of(picture: Image.Image, light: Array) -> dict[str, Array]:
    """The two grounds reach across the picture, and any other hue is a mark."""
    red, green, blue = (np.asarray(band) for band in picture.split())
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    is_colored = (chroma > _LEAST_CHROMA) & (value > _LEAST_VALUE)
    is_pale = (chroma > _LEAST_CHROMA / 3) & (light > _PASTEL) & ~is_colored
    if is_pale.any() and (picture.getcolors(16) or _is_patchy(is_pale)):  # Else it is a fringe.
        is_colored |= is_pale
    if not is_colored.any():
        return {}
    hues = np.searchsorted(_HUE_ENDS, np.arange(256)).astype(np.uint8) % len(HUES)
    hues = hues[np.asarray(picture.convert("HSV").getchannel("H"))]
    found = {name: is_colored & (hues == number) for number, name in enumerate(HUES)}
    marks = sorted((each for each in found.items() if each[1].any()), key=lambda m: -m[1].sum())
    plain = ~is_colored & (light < 128), ~is_colored & (light >= 128)
    largest = int(marks[0][1].sum())
    # The soft edge of a coloured ground is plain too, but there is little of it.
    drawn = is_colored | plain[0]
    grounds = sum(_reaches_across(each, drawn) and 4 * each.sum() > largest for each in plain)
    wide = [name for name, pixels in marks if _reaches_across(pixels, drawn)][: 2 - grounds]
    # A coloured ground spills into the hues beside it.
    return {n: pixels for n, pixels in marks if n not in wide and (n in USUAL_MARKS or not wide)}


def _reaches_across(pixels: Array, drawn: Array, share: float = 0.5) -> bool:
    is_wide = (pixels.any(axis).sum() > share * drawn.any(axis).sum() for axis in (0, 1))
    return all(is_wide) and pixels.sum() > 4


def _is_patchy(pixels: Array) -> bool:
    """A ground has patches of three by three pixels, and a soft edge has not."""
    rows = pixels[2:] & pixels[1:-1] & pixels[:-2]
    return bool(4 * (rows[:, 2:] & rows[:, 1:-1] & rows[:, :-2]).sum() > pixels.sum())
