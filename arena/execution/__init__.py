"""Internal. Jobs, the worker processes that do them, and pools of workers."""
