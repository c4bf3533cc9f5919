"""Gets the handshake wrong, or takes so much CPU time over it."""

import sys

from wire import READY, burn, send, serve

match sys.argv[1]:
    case "exit":
        sys.exit("no config file")
    case "silent":
        serve(on_hello=lambda: None)
    case "version":
        serve(on_hello=lambda: send(READY | {"protocol": 2}))
    case seconds:
        burn(float(seconds))
        serve()
