"""Internal. Playing a round: the runner hands blocks of matches to workers, where a referee plays them."""
