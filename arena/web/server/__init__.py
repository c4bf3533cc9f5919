"""`arena serve`: one trio loop that answers requests, checks uploads and plays the ladder. It needs the `server` extra.

serve.py starts the parts. connections.py and middleware.py bound what any visitor can cost. Each module in routes/ has
a list of routes, which work with a `Context`. `Pages` follows the store, `CheckQueue` takes uploads in turn, and
`AutoPlay` decides what is played next. Nothing on the loop may block, so all work on the database or the disk goes to a
thread.
"""
