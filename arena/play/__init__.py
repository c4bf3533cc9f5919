"""Internal. `arena play`: a person takes a seat in the terminal."""
