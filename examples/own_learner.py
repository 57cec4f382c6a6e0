"""Puts a map of your own into the paper's plots: here, rounding to the nearest cell."""

import argparse

import networkx as nx
import numpy as np

from sensorimotor_agents import TMGWR, plot_map_scores, sweep_maps


class Rounding:
    """A map needs these three methods. This one is told the cell size, which ours are not."""

    def fit(self, observations: np.ndarray, actions: np.ndarray) -> None:
        """Links each node to the next."""
        self.graph = nx.path_graph(self.predict(observations, actions).tolist(), nx.DiGraph)

    def predict(self, observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Returns a node for each step."""
        return observations.round().astype(int) @ (1, 1000)

    def to_networkx(self) -> nx.DiGraph:
        """Returns the graph on those nodes."""
        return self.graph


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20_000)
    scores = sweep_maps([Rounding, TMGWR], seeds=range(3), steps=parser.parse_args().steps)
    print(scores.pivot_table("purity", "variance", "method").round(3))
    plot_map_scores(scores).savefig("own_learner.png")
