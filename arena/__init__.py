"""The arena plays tournaments between dominoes bots.

docs/architecture.md says how the packages fit together, and docs/python.md lists the public names. Every module that
docs/python.md doesn't name is internal and may change.
"""
