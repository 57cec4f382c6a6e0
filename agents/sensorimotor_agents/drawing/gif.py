"""Writes frames as a GIF."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_positive
from sensorimotor_gym.files import replacing


def save_gif(frames: Iterable[Array], path: str | os.PathLike[str], fps: float = 10) -> Path:
    """Writes RGB frames as a looping GIF that pauses on the last, and returns its path."""
    # A GIF counts hundredths of a second, in 16 bits.
    delay = 10 * round(min(max(100 / check_positive("fps", fps), 1), 2**16 - 1))
    pictures = []
    for frame in frames:
        if not isinstance(frame, np.ndarray):
            raise TypeError(f'a frame is {frame!r:.40}; make the env with render_mode="rgb_array"')
        pictures.append(Image.fromarray(frame))
    if not pictures:
        raise ValueError("a GIF needs at least one frame, got none")
    # One palette for all keeps still areas still, and so the file small.
    samples = pictures[:: max(1, len(pictures) // 4)] + pictures[-1:]
    sheet = Image.new("RGB", (pictures[0].width, pictures[0].height * len(samples)))
    for row, sample in enumerate(samples):
        sheet.paste(sample, (0, row * pictures[0].height))
    palette = sheet.quantize(128, Image.Quantize.MAXCOVERAGE)
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    delays = [delay] * len(rest) + [max(delay, 2000)]
    with replacing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=delays, loop=0)
    return Path(path)
