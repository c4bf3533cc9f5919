"""The arena on the web. site/ makes pages from results, and server/ serves those pages live and adds a league's own."""
