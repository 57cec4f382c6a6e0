"""BeliefMap: a map that keeps a belief over its nodes, and learns with hindsight."""
