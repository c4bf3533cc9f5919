"""Internal. Confining a bot or its build with bubblewrap. docs/sandbox.md says what that stops."""
