"""Internal. A finished match, as it is stored and as it is exported. No I/O."""
