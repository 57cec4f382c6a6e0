"""Walks, metrics, exact limits, and sweeps of any learners."""
