"""Private. Parse arguments and print results."""
