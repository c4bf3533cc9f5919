CXXFLAGS ?= -O2 -g -Wall -Wextra -Wno-unused-parameter

# Every source file in this folder or below it is part of the bot.
SOURCES := $(shell find . -name '.?*' -prune -o -name build -prune -o \
	\( -name '*.cpp' -o -name '*.cc' -o -name '*.cxx' \) -print)
OBJECTS := $(SOURCES:./%=build/%.o)
FLAGS := -std=c++20 -pthread -I. -DMSGPACK_NO_BOOST $(if $(HOMEBREW_PREFIX),-I$(HOMEBREW_PREFIX)/include)

# Always linked again, in case a source file was deleted.
.PHONY: build/bot
build/bot: $(OBJECTS)
	$(CXX) $(FLAGS) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/%.o: % Makefile
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
