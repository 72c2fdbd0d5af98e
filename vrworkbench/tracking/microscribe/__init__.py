"""Private. MicroScribe arms."""
