// Each fractal of L0C has a flag that says whether it is full. Mmad and Fixpipe can wait for it and turn it.
// Here an instruction that turns flags sets an event, and the first that needs one of them waits for that.
#include "state.h"

namespace msot {
namespace {

constexpr int UNIT_FLAG_EVENT = 0xC000;  // past those of queues
constexpr int TURNS = 3;

template <class Visit> void each_fractal(const Stretches& sums, Visit visit) {
    int64_t start = offset_in_arena(sums.address.start) % (1 << MEMORY_BITS);
    for (int64_t at = 0; at < sums.count; ++at, start += sums.pitch)
        for (int64_t fractal = start >> 10; fractal << 10 < start + sums.bytes && fractal < UNIT_FLAGS; ++fractal) visit(block().unit_flags[fractal]);
}

pipe_t other(pipe_t pipe) { return pipe == PIPE_M ? PIPE_FIX : PIPE_M; }

void await_turns(pipe_t pipe, int32_t count) {
    for (int32_t& awaited = block().awaited_turns[pipe == PIPE_FIX]; awaited < count; ++awaited) flag(true, other(pipe), pipe, UNIT_FLAG_EVENT);
}

}  // namespace

void await_unit_flags(pipe_t pipe, int mode, const Stretches& sums) {
    if (mode < 2) return;
    bool drains = pipe == PIPE_FIX, hangs = false;
    int32_t needed = 0;
    each_fractal(sums, [&](UnitFlag& one) {
        if (one.is_full != drains) hangs = true;
        else if (one.turn > needed) needed = one.turn;
    });
    if (hangs) record(site_here(), "unit_flag_fault", (int64_t)sums.address.buffer << BUFFER_SHIFT, {drains});
    await_turns(pipe, needed);
}

void turn_unit_flags(pipe_t pipe, int mode, const Stretches& sums) {
    if (mode != TURNS || !sums.count) return;
    int32_t turn = ++block().turns[pipe == PIPE_M];
    each_fractal(sums, [&](UnitFlag& one) { one = {pipe == PIPE_M, turn}; });
    flag(false, pipe, other(pipe), UNIT_FLAG_EVENT);
}

// FIXP does it, in its turn.
void clear_unit_flags() {
    int32_t turn = ++block().turns[0];
    for (UnitFlag& one : block().unit_flags) one = {false, turn};
    flag(false, PIPE_FIX, PIPE_M, UNIT_FLAG_EVENT);
}

// So that the core's next block starts with no event set.
void end_unit_flags() { await_turns(PIPE_M, block().turns[0]), await_turns(PIPE_FIX, block().turns[1]); }

}  // namespace msot
