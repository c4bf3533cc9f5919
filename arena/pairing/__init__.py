"""Internal. Who plays whom next, in which seats, on which deals. No I/O."""
