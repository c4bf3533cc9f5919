"""Internal. Results, made fit to read."""
