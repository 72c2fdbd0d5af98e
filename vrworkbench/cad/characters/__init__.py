"""Private. Read skinned characters."""
