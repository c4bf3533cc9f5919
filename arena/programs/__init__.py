"""Internal. A bot as files: where it comes from, its manifest and its sources."""
