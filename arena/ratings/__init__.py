"""Internal. Statistics: numbers in and numbers out, with no I/O."""
