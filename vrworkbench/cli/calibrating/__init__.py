"""Private. What the `calibrate` commands do once their arguments are parsed."""
