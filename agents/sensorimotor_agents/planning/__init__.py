"""MapAgent: explores, and plans on a map."""
