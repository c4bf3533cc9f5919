"""Sleeps before every move."""

import sys
import time

from wire import before_each_move

before_each_move(lambda: time.sleep(float(sys.argv[1])))
