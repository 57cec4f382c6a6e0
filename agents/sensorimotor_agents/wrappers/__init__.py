"""Gymnasium wrappers that learn under any policy."""
