"""Where each story lies on the map, and which group it belongs to."""

import warnings

import numpy as np

from narsim.features.vector import unit

_AXES = 50  # kept of the vectors
_PERPLEXITY = 30
_TOUCHING = 10  # a story's nearest on the map, through which groups may merge


def usual_groups(stories: int) -> int:
    """About 11 for 300 stories, and 48 for 10,000."""
    return round(stories**0.42)


def lay_out(vectors: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Points in the unit square, by t-SNE, and each one's group.

    Ward's method merges by the vectors, but only stories that touch on the map, so a group is one region.
    """
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.neighbors import kneighbors_graph

    distinct, twins = np.unique(vectors, axis=0, return_inverse=True)
    if (count := len(distinct)) < 3:
        return np.array([[0.3, 0.5], [0.7, 0.5]])[twins], twins * (groups > 1)
    axes = unit(PCA(min(_AXES, *distinct.shape), random_state=0).fit_transform(distinct))
    perplexity = min(_PERPLEXITY, (count - 1) / 3)
    points = TSNE(perplexity=max(perplexity, 1), max_iter=750, random_state=0).fit_transform(axes)
    touching = kneighbors_graph(points, min(_TOUCHING, count - 1))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the number of connected components")  # islands get bridges
        labels = AgglomerativeClustering(min(groups, count), connectivity=touching).fit_predict(axes)[twins]
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return points[twins], labels
