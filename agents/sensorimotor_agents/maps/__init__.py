"""Sensorimotor maps, on one graph store."""
