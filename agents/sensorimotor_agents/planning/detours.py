"""Finds the stretches of an episode that no step, or one known step, might replace."""

import zlib
from collections.abc import Container, Mapping

Steps = list[tuple[int, int, float]]
"""For each step of an episode, the action that led to it, its reading's checksum and its reward."""

_LONGEST_DETOUR = 64


def cut_shortest_detours(
    steps: Steps, links: Mapping[tuple[int, int], int], needed: Container[int]
) -> tuple[Steps, list[tuple[int, int]]]:
    """Cuts out the shortest detours, which are the least likely to join two mere look-alikes.

    Args:
        steps: An episode.
        links: For two readings, an action that has led from the first to the second.
        needed: The checksums of detours to leave.

    Returns:
        The steps that are left, and for each cut the number of steps before it and the detour's
        checksum. Both are empty if there is nothing to cut.
    """
    for length in range(1, min(len(steps), _LONGEST_DETOUR + 1)):
        left, cuts, step = steps[:1], [], 0
        while step + length < len(steps) - 1:
            here, (_, there, reward) = steps[step][1], steps[step + length]
            is_detour = here == there or (length > 1 and (here, there) in links)
            if is_detour and (key := _checksum(steps[step : step + length + 1])) not in needed:
                cuts.append((len(left), key))
                left += [] if here == there else [(links[here, there], there, reward)]
                step += length
            else:
                step += 1
                left.append(steps[step])
        if cuts:
            return left + steps[step + 1 :], cuts
    return [], []


def _checksum(stretch: Steps) -> int:
    return zlib.crc32(repr([step[:2] for step in stretch]).encode())
