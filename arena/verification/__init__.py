"""Internal. Checking results against the rules, the schedule and the standings."""
