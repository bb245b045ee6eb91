// A cube core's buffers. All of its Matmul objects share them, and take turns.
#pragma once

namespace msot::mm {

constexpr int MOST_SLOTS = 64, MOST_CUBES = 512;
constexpr int FIRST_BUFFER_EVENT = 0xBC00, FIRST_CLIENT_EVENT = 0xBF00;  // between the ids of queues and of SyncAll

enum Use { A1, B1, BIAS1, SCALES1, INDEX1, A2, B2, BIAS2, SCALES2, SUMS, USES };
struct Path {
    Memory memory;
    pipe_t writer, reader;
};
// A2's flags also guard B2, whose slots turn with it.
constexpr Path PATHS[USES] = {{L1, PIPE_MTE2, PIPE_MTE1}, {L1, PIPE_MTE2, PIPE_MTE1}, {L1, PIPE_MTE2, PIPE_MTE1},
                              {L1, PIPE_MTE2, PIPE_FIX},  {L1, PIPE_MTE2, PIPE_MTE1}, {L0A, PIPE_MTE1, PIPE_M},
                              {L0B, PIPE_MTE1, PIPE_M},   {BT, PIPE_MTE1, PIPE_M},    {FB, PIPE_FIX, PIPE_FIX},
                              {L0C, PIPE_M, PIPE_FIX}};

inline int64_t capacity(Memory memory) {
    static const char* names[MEMORIES] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "FB", "BT"};
    static int64_t known[MEMORIES];
    return known[memory] ? known[memory] : known[memory] = ask("chip_figure", names[memory]);
}

struct Plan {
    int64_t bytes[USES], count[USES];

    int64_t total(Memory memory) const {
        int64_t sum = 0;
        for (int use = 0; use < USES; ++use) sum += PATHS[use].memory == memory ? bytes[use] * count[use] : 0;
        return sum;
    }
};

// What a slot of L1 holds.
struct Tag {
    int64_t pass;
    const uint8_t* source;
    int64_t rows, columns;
};

// Slots that are filled in turn. The reader sets a flag when it has finished with one, and the writer waits for that.
struct Ring {
    Use use;
    Address first;
    int64_t bytes, count, latest;
    int32_t unawaited[MOST_SLOTS];
    Tag tags[MOST_SLOTS];

    Address at(int slot) const { return {first.start + slot * bytes, first.buffer, first.memory}; }
    void signal(bool waits, int slot) const {
        flag(waits, PATHS[use].reader, PATHS[use].writer, FIRST_BUFFER_EVENT + use * MOST_SLOTS + slot);
    }
    void release(int slot) { signal(false, slot), ++unawaited[slot]; }
    void await(int slot) {
        for (; unawaited[slot]; --unawaited[slot]) signal(true, slot);
    }
    int take() { return await(latest = (latest + 1) % count), latest; }
    int find(const Tag& tag) const {
        for (int slot = 0; slot < count; ++slot)
            if (!__builtin_memcmp(&tags[slot], &tag, sizeof tag)) return slot;
        return -1;
    }
};

struct Cube {
    Core* core;
    Plan plan;
    Ring rings[USES];
    const void* summing;  // the product whose sum is in L0C
    int64_t passes;
    // For its clients. `is_free` is 0 while one of them is being served, or has a sum in L0C to fetch.
    int64_t is_free, arrivals;
    const Core* holder;

    static Cube& numbered(int64_t number) {
        // Bytes, as constructing them all would count as the first core's scalar work.
        alignas(Cube) static char cubes[MOST_CUBES][sizeof(Cube)];
        return *(Cube*)cubes[number];
    }
    static Cube& own() {
        Core* cube = msot::core->server ? msot::core->server : msot::core;
        if (!cube->has_matmul) numbered(cube->number) = {.core = cube, .is_free = 1};
        cube->has_matmul = true;
        return numbered(cube->number);
    }

    void close() {
        for (Ring& ring : rings)
            for (int slot = 0; slot < ring.count; ++slot) ring.await(slot);
        plan = {}, summing = nullptr;
    }

    // In L1 they lie at the end, away from the kernel's own buffers.
    void open(const Plan& wanted) {
        if (!__builtin_memcmp(&plan, &wanted, sizeof plan)) return;
        close();
        plan = wanted;
        int64_t next[MEMORIES] = {};
        next[L1] = most(capacity(L1) - plan.total(L1), core->taken[L1]);
        for (int use = 0; use < USES; ++use) {
            Memory memory = PATHS[use].memory;
            int64_t size = plan.bytes[use] * plan.count[use], taken = core->taken[memory];
            rings[use] = {Use(use), size ? buffer_at(memory, next[memory], size) : Address{}, plan.bytes[use], plan.count[use],
                          -1};
            next[memory] += size, core->taken[memory] = taken;
        }
    }
};

}  // namespace msot::mm
