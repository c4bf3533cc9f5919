"""The server's routes, by who uses them. Each module has a list, ROUTES, and serve.py puts those together."""
