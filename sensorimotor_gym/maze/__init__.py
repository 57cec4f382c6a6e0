"""Mazes: layouts, the rules that turn one into tables, and the env."""
