"""The robot worlds of Ontiveros and Sutherland, "Robotic Curiosity and Memory"."""
