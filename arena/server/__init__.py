"""Internal. `arena serve`. Only `client` and `keys` work without the `server` extra."""
