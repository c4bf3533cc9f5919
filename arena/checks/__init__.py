"""Internal. Helping an author see what a bot does: the checklist, the trace and transcripts."""
