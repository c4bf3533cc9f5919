"""Needs so much CPU time for every move."""

import sys

from wire import before_each_move, burn

before_each_move(lambda: burn(float(sys.argv[1])))
