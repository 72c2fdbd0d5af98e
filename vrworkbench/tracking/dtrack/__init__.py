"""Private. ART DTrack controllers."""
