"""Internal. A bot as a process: building it, running it, its clock and its limits."""
