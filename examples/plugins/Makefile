# `make` builds the C examples. `make all` adds those over Debian's libtbb-dev, libcuckoo-dev and
# libboost-thread-dev. `make folly FOLLY=PREFIX` takes folly from a prefix, such as a conda environment
# with the packages folly and libboost-headers; set CXX to the compiler that folly was built with.
OUT ?= ../../target/plugins
CFLAGS ?= -O2 -g -Wall -Wextra
CXXFLAGS ?= -O2 -g -Wall -Wextra
FOLLY ?= /usr/local
HEADERS = ../../include/tidbench.h ../../include/tidbench.hpp
PLUGIN = -shared -fPIC -pthread -I../../include

.PHONY: c tbb cuckoo boost folly all
c: $(OUT)/chunks.so $(OUT)/pthread_key.so
tbb: $(OUT)/tbb_vector.so $(OUT)/tbb_ets.so $(OUT)/tbb_hash_map.so $(OUT)/tbb_unordered_map.so \
	$(OUT)/tbb_vector_padded.so
cuckoo: $(OUT)/cuckoo_map.so
boost: $(OUT)/boost_tss.so
folly: $(OUT)/folly_thread_local.so
all: c tbb cuckoo boost $(OUT)/mutex_map.so

$(OUT)/tbb_vector_padded.so: tbb_vector.cpp
$(OUT)/tbb_%.so: LIBRARY = -ltbb
$(OUT)/boost_%.so: LIBRARY = -lboost_thread
$(OUT)/folly_%.so: LIBRARY = -std=c++20 -DGLOG_USE_GLOG_EXPORT -isystem $(FOLLY)/include \
	-L$(FOLLY)/lib -Wl,-rpath,$(FOLLY)/lib -lfolly -lglog -lfmt

$(OUT)/%.so: %.c $(HEADERS)
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) $(PLUGIN) $< -o $@

$(OUT)/%.so: %.cpp $(HEADERS)
	@mkdir -p $(OUT)
	$(CXX) -std=c++17 $(CXXFLAGS) $(PLUGIN) $< -o $@ $(LIBRARY)
