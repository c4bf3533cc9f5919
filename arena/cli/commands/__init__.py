"""One file for each command, with a function called `command`."""
