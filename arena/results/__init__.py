"""Internal. A tournament's folder: the database, the logs, and reading them back."""
