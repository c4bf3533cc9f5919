"""Each module has a list, ROUTES. app.py names the modules."""
