"""The routes are grouped by who uses them. Each module ends with a list, ROUTES, and serve.py joins those."""
