"""Reads mazes in the forms that people bring them in."""
