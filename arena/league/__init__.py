"""Internal. A contest that runs for weeks: submissions, their versions, and rounds."""
