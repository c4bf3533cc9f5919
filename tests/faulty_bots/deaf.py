"""Says ready, and never reads."""

import time

from wire import READY, send

send(READY)
time.sleep(600)
