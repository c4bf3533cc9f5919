"""A contest that runs for weeks: its people, their submissions, its ladder and its marks.

A `League` is an open folder. An `Entrant` has versions, each of which is an entry in the league's store and a folder in
versions/. A `Submission` may come from an upload, an import or the organiser, and judging.py decides them all in one
way. acts.py has the other things that people do. The `Ladder` is the kind of competition that plays the current
versions.

The command line and the server both work through this package, and neither keeps any rule of its own.
"""
