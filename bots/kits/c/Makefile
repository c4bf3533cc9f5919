CFLAGS ?= -O2 -g -Wall -Wextra -Wno-unused-parameter

# The library was called msgpack until version 6, and msgpack-c since.
MSGPACK := $(shell pkg-config --cflags --libs msgpack-c 2>/dev/null || pkg-config --cflags --libs msgpack 2>/dev/null)

bot: $(wildcard *.c *.h)
ifeq ($(MSGPACK),)
	$(error This bot needs msgpack-c and pkg-config. Debian or Ubuntu: apt install libmsgpack-dev pkg-config. \
	Fedora: dnf install msgpack-devel pkgconf. macOS: brew install msgpack pkg-config)
endif
	$(CC) -std=c11 $(CFLAGS) -o $@ $(filter %.c,$^) $(MSGPACK) -lm
