// The scalar unit's loads and stores go straight to memory. Here they are noted, and merged into strided runs.
#include "state.h"

namespace msot {
namespace {

// Less than the gap between two memories, so that a run stays within one.
constexpr int64_t MAX_STRIDE = 1 << (MEMORY_BITS - 2);

void record_slice(const Run& run, int64_t first, int64_t length, int64_t rows) {
    int64_t word = (int64_t)run.buffer << BUFFER_SHIFT;
    // Any two accesses are evenly spaced. Giving each such pair a shape would send every one to Python.
    if (length == 2 && rows == 1 && run.stride != run.size) {
        record_slice(run, first, 1, 1), record_slice(run, first + run.stride, 1, 1);
    } else if (length) {
        int64_t memory = first >> 36 ? GM : (first + (1 << (MEMORY_BITS - 1))) >> MEMORY_BITS & (MEMORIES - 1);
        record(run.site, "scalar_slice", word | first, {memory, run.size, run.writes, rows, rows > 1 ? run.pitch : 0, length, length > 1 ? run.stride : 0});
    }
}

void record_run(Run run) {
    record_slice(run, run.first, run.length, run.rows ? run.rows : 1);
    record_slice(run, run.first + run.rows * run.pitch, run.extra, 1);
}

bool is_near(int64_t step) { return -MAX_STRIDE < step && step < MAX_STRIDE; }

bool extend(Run& run, int64_t at) {
    if (!run.rows) {
        if (run.length == 1 && is_near(at - run.first)) run.stride = at - run.first;
        if (at == run.first + run.length * run.stride) return ++run.length;
        if (run.length == 1 || !is_near(at - run.first)) return false;
        run.rows = 1, run.pitch = at - run.first;
    }
    if (at != run.first + run.rows * run.pitch + run.extra * run.stride) return false;
    if (++run.extra == run.length) ++run.rows, run.extra = 0;
    return true;
}

// Records the open writes before the reads, since `a[i] = a[i - 1]` reads what its own run wrote.
// A read of the very elements that a later run writes, as in `a[i] += x`, stays ahead.
void record_writes(Run* runs, int64_t count) {
    for (Run* write = runs; write != runs + count; ++write) {
        if (!write->writes || !write->length) continue;
        for (Run* read = runs; read != write; ++read)
            if (!read->writes && read->length && read->first == write->first && read->stride == write->stride)
                record_run(*read), read->length = 0;
        record_run(*write), write->length = 0;
    }
}

void note(int64_t at, int32_t buffer, int size, bool writes) {
    compute_pending();
    uint64_t stack = hash_of_stack();
    List<Run>& runs = block().runs;
    Run* run = runs.begin();
    while (run != runs.end() && run->stack != stack) ++run;
    if (run != runs.end() && run->length && run->buffer == buffer && extend(*run, at)) return;
    check_held(buffer);
    if (run == runs.end()) run = &runs.add({});
    else if (run->length) {
        record_writes(runs.items, run - runs.items + (run->writes ? 1 : runs.end() - run));
        if (run->length) record_run(*run);
    }
    *run = {stack, site_here(), buffer, size, writes, at, 1, size, 0, 0, 0};
}

__attribute__((always_inline)) inline void watch(void* address, int size, bool writes) {
    uint64_t offset = (uint8_t*)address - state.arena;
    if (!(offset >> ARENA_BITS) && core) note(offset, 0, size, writes);
}

void watch_bytes(const void* address, size_t size, bool writes) {
    if (!core || offset_in_arena(address) >> ARENA_BITS) return;
    int width = size % 4 ? 1 : 4;
    for (size_t at = 0; at < size; at += width) watch((uint8_t*)address + at, width, writes);
}

}  // namespace

void close_runs() {
    List<Run>& runs = block().runs;
    if (!runs.size) return;
    record_writes(runs.items, runs.size);
    for (Run& run : runs)
        if (run.length) record_run(run);
    runs.size = 0;
}

void* touch(const Address& address, int64_t offset, int size, bool writes) {
    alignas(16) static uint8_t spare[1 << 12];
    int64_t at = offset_in_arena(address.start + offset);
    if (core) note(at, address.buffer, size, writes);
    return at >> ARENA_BITS ? spare : address.start + offset;
}

}  // namespace msot

// The compiler calls these before each load and store of the user's code, so raw pointers are seen too.
#define WATCH(size)                                                                                \
    extern "C" void __sanitizer_cov_load##size(void* address) { msot::watch(address, size, false); } \
    extern "C" void __sanitizer_cov_store##size(void* address) { msot::watch(address, size, true); }
WATCH(1) WATCH(2) WATCH(4) WATCH(8) WATCH(16)

// And these in place of copying or clearing a struct.
extern "C" void* __asan_memmove(void* to, const void* from, size_t size) {
    msot::watch_bytes(from, size, false), msot::watch_bytes(to, size, true);
    return __builtin_memmove(to, from, size);
}
extern "C" void* __asan_memcpy(void* to, const void* from, size_t size) { return __asan_memmove(to, from, size); }
extern "C" void* __asan_memset(void* to, int byte, size_t size) {
    msot::watch_bytes(to, size, true);
    return __builtin_memset(to, byte, size);
}
extern "C" void __asan_handle_no_return() {}
