"""Private. Polhemus Fastrak and Liberty trackers."""
