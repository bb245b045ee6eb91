// How a vector core has its cube core work for it. matmul/exchange.py keeps their turns.
#pragma once

namespace msot::mm {

enum Stage { STAGED_A, STAGED_B, STAGED_BIAS, STAGED_C, STAGED_COPY };

inline Address stage(Stage which, int owner) { return {(uint8_t*)ask("matmul_stage", owner, which)}; }

// Copies a tensor in UB to where the cube core can read it.
inline Address staged(const Address& tensor, int64_t bytes, Stage which, int owner) {
    Matrix source = Matrix::stored({tensor}, 1, least(bytes, core->ub_bytes)), target = source.packed_at(stage(which, owner));
    MsotMatmul(target, source, true);
    return target.start.address;
}

// For a DataCopy from UB to L1, once the cube core has read the one before.
inline Address staged_copy(const Address& tensor, int64_t bytes) {
    Core *own = core, *cube = core->server;
    OnCube(), signal(false, cube, PIPE_MTE2, own, FIRST_CLIENT_EVENT);
    signal(true, cube, PIPE_MTE2, own, FIRST_CLIENT_EVENT);
    return staged(tensor, bytes, STAGED_COPY, 0);
}

inline void await_count(const int64_t& count, int64_t wanted) { AscendC::MsotAwaitMatmul((uint64_t)&count, wanted); }

// One object's requests, and the answers that it has yet to wait for.
class Client {
    int event = FIRST_CLIENT_EVENT, unawaited = 0;

public:
    void number(int place) { event = FIRST_CLIENT_EVENT + 1 + place; }
    bool needs_server = false;  // otherwise a vector core skips the object's calls
    bool is_dual = false;  // both kinds of core make each call

    bool has_cube() const {
        if (needs_server && !core->is_cube && !core->server)
            refuse("this Matmul is not registered; call REGIST_MATMUL_OBJ first, in a function that lasts as long as it is used");
        return core->is_cube || core->server;
    }

    // Runs `work` on the cube core, after the vector core's stores. With `is_joint`, both vector cores ask for the same work.
    template <class Work> void request(Work work, bool is_joint = false) {
        if (is_dual) AscendC::MsotSignalMatmul(false, event);
        if (core->is_cube) return work();
        if (!has_cube()) return;
        Cube& cube = Cube::own();
        while (!cube.is_free && cube.holder != core) await_count(cube.is_free, 1);
        auto meet = [&] { await_count(cube.arrivals, rounded(++cube.arrivals, core->ratio)); };
        asker = core;
        send_request();
        if (is_joint) meet();
        if (!is_joint || !core->sub_block) {
            hold();
            OnCube on_cube;
            work();
        }
        if (is_joint) meet();
    }

    // Within a request's work, or just after it.
    void answer() {
        if (is_dual) core->is_cube ? AscendC::MsotSignalMatmul(true, event) : void(++unawaited);
        if (!asker) return;
        OnCube on_cube;
        flag(false, PIPE_M, PIPE_FIX, event), flag(true, PIPE_M, PIPE_FIX, event);
        signal(false, core, PIPE_FIX, asker, event), ++unawaited;
    }
    void await_one() {
        if (!unawaited) return;
        --unawaited;
        is_dual ? AscendC::MsotSignalMatmul(true, event) : signal(true, core->server, PIPE_FIX, core, event);
    }
    void await_all() {
        while (unawaited) await_one();
    }

    // From a request until this, the other vector core's requests wait.
    void let_go() {
        if (core->server && Cube::own().holder == core) Cube::own().is_free = 1;
    }
    // The cube core serves its vector cores in turn.
    void yield() {
        let_go();
        if (core->server && core->ratio > 1) await_count(Cube::own().is_free, 0);
    }

private:
    Core* asker = nullptr;

    void hold() { Cube::own().is_free = 0, Cube::own().holder = core; }
};

// REGIST_MATMUL_OBJ. Its objects are each followed by a tiling, or by none.
template <bool is_cube_only> class Registration {
    bool has_served = false, has_joined = false;
    int objects = 0;

    void add() {}
    template <class Object, class... Rest> void add(Object& object, Rest&&... rest) {
        object.client.number(object.product.number = objects++);
        with_tiling(object, rest...);
    }
    template <class Object> void with_tiling(Object& object) { object.Init(nullptr); }
    template <class Object, class Next, class... Rest> void with_tiling(Object& object, Next&& next, Rest&&... rest) {
        if constexpr (std::is_class_v<std::remove_reference_t<Next>>)
            object.Init(nullptr), add(next, rest...);
        else
            object.Init((const TCubeTiling*)next), add(rest...);
    }

public:
    template <class First, class... Rest> Registration(const void*, const void*, First& first, Rest&&... rest) {
        add(first, rest...);
        if (is_cube_only || first.client.is_dual) return;
        if (core->is_cube) {
            Cube& cube = Cube::own();
            if ((has_served = AscendC::MsotServeMatmul())) cube.close();
        } else {
            core->server = Cube::numbered(AscendC::MsotJoinMatmul()).core;
            core->stage = staged_copy;
            has_joined = true;
        }
    }
    ~Registration() {
        if (!has_joined) return;
        Client().let_go();
        core->server = nullptr;
        AscendC::MsotLeaveMatmul();
    }
    bool is_over() const { return has_served; }
};

}  // namespace msot::mm
