# `make` builds the C example; `make all` adds the two that need oneTBB (Debian: libtbb-dev).
OUT ?= ../../target/plugins
CFLAGS ?= -O2 -Wall -Wextra
CXXFLAGS ?= -O2 -Wall -Wextra
HEADER = ../../include/tidbench.h
PLUGIN = -shared -fPIC -pthread -I$(dir $(HEADER))

.PHONY: c tbb all
c: $(OUT)/chunks.so
tbb: $(OUT)/tbb_vector.so $(OUT)/tbb_ets.so
all: c tbb

$(OUT)/%.so: %.c $(HEADER)
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) $(PLUGIN) $< -o $@

$(OUT)/%.so: %.cpp $(HEADER)
	@mkdir -p $(OUT)
	$(CXX) -std=c++17 $(CXXFLAGS) $(PLUGIN) $< -o $@ -ltbb
