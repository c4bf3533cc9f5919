"""Internal. The web site."""
