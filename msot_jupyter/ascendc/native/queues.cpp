// The state of queues and their buffers, and the flags that a real build sets and waits for.
#include "state.h"

namespace msot {
namespace {

// In the order of QUEUE_FAULTS in calls/builtin.py.
enum Fault { NO_BUFFERS, RUNS_DRY, EMPTY, FULL, USED_AFTER_FREE, REUSED_AFTER_FREE, FREED_TWICE, NO_EVENTS };
enum Stage { UNQUEUED, FREE, HELD, QUEUED };

// The flags of a queue have an id for each buffer, apart from the user's.
constexpr int FIRST_QUEUE_EVENT = 0x8000, QUEUE_EVENTS = 0x4000;

struct Use {
    Stage stage;
    int event;
    Handover ready, released;  // flags that are set and not yet waited for, where the two pipes differ
    int32_t late_use;          // 1 + the site that used it after FreeTensor
};
List<Use> uses;

Use& use_of(int32_t buffer) {
    while (uses.size <= buffer) uses.add({});
    return uses[buffer];
}

void report(Fault fault, int32_t buffer, int32_t site) { record(site, "queue_fault", (int64_t)buffer << BUFFER_SHIFT, {fault}); }

// On the chip the core would hang here.
[[noreturn]] void stop(Fault fault, int32_t buffer) {
    close_runs();
    report(fault, buffer, site_here());
    longjmp(block().end, 1);
}

Queue& queue_at(int number) {
    if (number < 1 || number > block().queues.size || !block().queues[number - 1].buffers.size) stop(NO_BUFFERS, 0);
    return block().queues[number - 1];
}

void set(int32_t buffer, Handover Use::*which, Handover pipes) {
    use_of(buffer).*which = pipes;
    if (pipes.from != pipes.to) flag(false, pipes.from, pipes.to, use_of(buffer).event);
}

void await(int32_t buffer, Handover Use::*which) {
    Handover pipes = use_of(buffer).*which;
    use_of(buffer).*which = {};
    if (pipes.from != pipes.to) flag(true, pipes.from, pipes.to, use_of(buffer).event);
}

Held hold(int32_t buffer) {
    use_of(buffer).stage = HELD;
    Buffer& place = state.buffers[buffer];
    return {{state.arena + place.offset, buffer, Memory(place.offset >> MEMORY_BITS & (MEMORIES - 1))}, (uint32_t)place.bytes};
}

}  // namespace

void flag(bool waits, pipe_t from, pipe_t to, int id) {
    close_runs();
    record(site_here(), "flag", id, {waits, from, to});
}

void barrier(pipe_t pipe) {
    close_runs();
    record(site_here(), "barrier", 0, {pipe});
}

int new_queue(Handover pipes, int depth) {
    block().queues.add({pipes, depth});
    return block().queues.size;
}

void add_buffer(int number, Address address) {
    Queue& queue = block().queues[number - 1];
    queue.buffers.add(address.buffer);
    state.buffers[address.buffer].is_queue = true;
    use_of(address.buffer) = {FREE, int(FIRST_QUEUE_EVENT + (number * 64 + queue.buffers.size) % QUEUE_EVENTS)};
}

Held allocate(int number) {
    Queue& queue = queue_at(number);
    for (int tried = 0; tried < queue.buffers.size; ++tried) {
        int32_t buffer = queue.buffers[queue.cursor];
        queue.cursor = (queue.cursor + 1) % queue.buffers.size;
        if (use_of(buffer).stage != FREE) continue;
        if (int32_t late = use_of(buffer).late_use) report(REUSED_AFTER_FREE, buffer, late - 1);
        use_of(buffer).late_use = 0;
        await(buffer, &Use::released);
        return hold(queue.latest = buffer);
    }
    stop(RUNS_DRY, queue.buffers[0]);
}

void enqueue(int number, const Address& address, Handover pipes) {
    Queue& queue = queue_at(number);
    check_held(address.buffer);
    if (queue.depth && queue.queued.size == queue.depth) report(FULL, queue.buffers[0], site_here());
    queue.queued.add(address.buffer);
    // The tensor may be a TBuf's, which then has no stage to keep.
    if (use_of(address.buffer).stage == UNQUEUED) use_of(address.buffer).event = FIRST_QUEUE_EVENT + number * 64 % QUEUE_EVENTS;
    else use_of(address.buffer).stage = QUEUED;
    set(address.buffer, &Use::ready, pipes);
}

Held dequeue(int number) {
    Queue& queue = queue_at(number);
    if (!queue.queued.size) {
        if (!queue.latest) stop(EMPTY, queue.buffers[0]);
        report(EMPTY, queue.buffers[0], site_here());
        return hold(queue.latest);
    }
    int32_t buffer = queue.queued[0];
    __builtin_memmove(queue.queued.items, queue.queued.items + 1, --queue.queued.size * sizeof buffer);
    await(buffer, &Use::ready);
    Stage before = use_of(buffer).stage;
    Held held = hold(buffer);
    if (before == UNQUEUED) use_of(buffer).stage = UNQUEUED;
    return held;
}

void release(int number, const Address& address) {
    Queue& queue = queue_at(number);
    Stage stage = use_of(address.buffer).stage;
    if (stage == FREE) report(FREED_TWICE, address.buffer, site_here());
    if (stage == FREE || stage == UNQUEUED) return;
    use_of(address.buffer).stage = FREE;
    set(address.buffer, &Use::released, {queue.pipes.to, queue.pipes.from});
}

int count_queued(int number) { return number ? queue_at(number).queued.size : 0; }

int count_free(int number) {
    int count = 0;
    for (int32_t buffer : queue_at(number).buffers) count += use_of(buffer).stage == FREE;
    return count;
}

void await_releases(int number) {
    for (int at = 1; at <= block().queues.size; ++at)
        if (!number || at == number)
            for (int32_t buffer : block().queues[at - 1].buffers) await(buffer, &Use::released);
}

void check_held(int32_t buffer) {
    if (use_of(buffer).stage != FREE) return;
    int32_t site = site_here();
    if (!use_of(buffer).late_use) use_of(buffer).late_use = site + 1;
    report(USED_AFTER_FREE, buffer, site);
}

int free_event(int event, bool takes) {
    uint8_t& taken = block().events[event];
    if (taken == 0xFF) stop(NO_EVENTS, 0);
    int id = __builtin_ctz(~taken);
    taken |= takes << id;
    return id;
}

void release_event(int event, int id) { block().events[event] &= ~(1 << id); }

void end_queues() {
    for (Queue& queue : block().queues) queue.buffers.discard(), queue.queued.discard();
    block().queues.discard();
}

void forget_queues() { uses.size = 0; }

}  // namespace msot
