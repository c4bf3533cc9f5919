"""`arena serve` is one trio loop that answers requests, checks uploads and plays the ladder.

serve.py starts the parts. connections.py, middleware.py and refusals.py bound what any visitor can cost. Each module in
routes/ has a list of routes, which work with a `Context`. `Pages` follows the store, `CheckQueue` takes uploads in
turn, and `AutoPlay` decides what is played next.

Nothing on the loop may block, so work on the database or the disk must go to a thread. The package
needs the `server` extra.
"""
