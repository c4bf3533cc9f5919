"""Internal. Plain text, Markdown, JSON and CSV."""
