"""Draws learners on frames. This imports pygame, so it is loaded on first use."""
