"""The highest dot products among many vectors, found exactly, a block at a time."""

import numpy as np

from narsim.progress import progress_bar

CELLS = 2048 * 2048  # products held at once


def neighbours(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the positions of up to `count` nearest other rows, best first, and their products."""
    total, count = len(vectors), max(0, min(count, len(vectors) - 1))
    positions, products = np.zeros((total, count), dtype=np.intp), np.zeros((total, count), dtype=np.float32)
    step = max(1, CELLS // max(total, 1))
    with progress_bar(total, "Finding neighbours", "story") as bar:
        for start in range(0, total if count else 0, step):
            block = vectors[start : start + step] @ vectors.T
            np.fill_diagonal(block[:, start:], -np.inf)
            best = np.argpartition(-block, count - 1)[:, :count]
            best = np.take_along_axis(best, np.lexsort((best, -np.take_along_axis(block, best, 1))), 1)
            positions[start : start + step] = best
            products[start : start + step] = np.take_along_axis(block, best, 1)
            bar.update(len(block))
    return positions, products


def closest_pairs(vectors: np.ndarray, count: int, others: np.ndarray | None = None) -> np.ndarray:
    """Up to `count` rows of (i, j), best first: two of `vectors` with i < j, or one of each matrix."""
    right, side = vectors if others is None else others, int(CELLS**0.5)
    corners = [
        (top, left)
        for top in range(0, len(vectors), side)
        for left in range(top if others is None else 0, len(right), side)
    ]
    pairs, products, floor = np.zeros((0, 2), dtype=np.intp), np.zeros(0, dtype=np.float32), -np.inf
    with progress_bar(len(corners), "Comparing", "block") as bar:
        for top, left in corners:
            block = vectors[top : top + side] @ right[left : left + side].T
            if others is None and top == left:
                block[np.tri(len(block), dtype=bool)] = -np.inf
            rising = np.flatnonzero(block > floor)
            rising = rising[_highest(block.flat[rising], count)]
            found = np.column_stack(np.unravel_index(rising, block.shape)) + np.array([top, left])
            pairs, products = np.concatenate([pairs, found]), np.concatenate([products, block.flat[rising]])
            kept = _highest(products, count)
            pairs, products = pairs[kept], products[kept]
            if len(pairs) == count:
                floor = products[-1]
            bar.update()
    return pairs


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions, best first. Of equals, the earlier."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    candidates = np.flatnonzero(values >= least)
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]
