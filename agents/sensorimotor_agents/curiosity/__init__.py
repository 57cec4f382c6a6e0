"""Curious agents, each made of three parts: regions, experts and progress."""
