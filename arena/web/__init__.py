"""This package puts the arena on the web.

site/ makes pages from results. server/ serves those pages live, and adds a league's own.
"""
