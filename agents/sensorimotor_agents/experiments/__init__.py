"""Walks, metrics and the papers' protocols."""
