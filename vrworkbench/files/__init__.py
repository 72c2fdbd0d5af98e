"""Private. Tolerant reading and atomic writing."""
