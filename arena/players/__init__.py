"""Internal. Bots as programs: finding, building, running and timing them. Knows nothing of tournaments."""
