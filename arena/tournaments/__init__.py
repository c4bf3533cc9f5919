"""Internal. Joins a pairing, a pool and a store, and plays."""
