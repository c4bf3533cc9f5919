"""Internal. A results folder: the database, its migrations, the logs, and reading them back."""
