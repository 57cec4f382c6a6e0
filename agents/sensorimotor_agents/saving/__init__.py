"""The saved file: its schema, and the migration of older formats."""
