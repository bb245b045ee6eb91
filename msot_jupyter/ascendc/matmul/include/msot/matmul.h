// Matmul, written from its documentation.
#pragma once

#include "kernel_operator.h"

#ifdef ASCENDC_CUBE_ONLY
#define MSOT_IS_CUBE_ONLY true
#else
#define MSOT_IS_CUBE_ONLY false
#endif

MSOT_BEGIN
#include "msot/matmul_config.h"
#include "msot/matmul_matrix.h"
#include "msot/matmul_buffers.h"
#include "msot/matmul_product.h"
#include "msot/matmul_exchange.h"
#include "msot/matmul_object.h"

namespace AscendC {

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulImpl : public msot::mm::Object {
    using SrcAT = typename A_TYPE::T;
    using SrcBT = typename B_TYPE::T;
    using DstT = typename C_TYPE::T;
    using Global = const GlobalTensor<DstT>&;
    using Local = const LocalTensor<DstT>&;
    using Result = const msot::Tensor<DstT>&;
    using Count = uint32_t;

    static constexpr MatmulApiStaticTiling constant() {
        if constexpr (std::is_base_of_v<TCubeTiling, std::decay_t<decltype(MM_CFG)>>)
            return MM_CFG;
        else
            return {{}, MM_CFG};
    }
    static GlobalTensor<DstT> global(const msot::Address& address) {
        GlobalTensor<DstT> tensor;
        return tensor.address = address, tensor;
    }

public:
    MatmulImpl() {
        using namespace msot::mm;
        product.config = constant().cfg;
        product.triangle = MATMUL_POLICY<MM_CFG, MatmulImpl, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CB>::triangle;
        product.a = Side::of<A_TYPE>(MM_CB::CopyA1Ptr), product.b = Side::of<B_TYPE>(MM_CB::CopyB1Ptr),
        product.c = Side::of<C_TYPE>();
        product.bias = Place::of<typename BIAS_TYPE::T>(), product.sums = Place::of<typename GetMmDstType<SrcAT>::Type>();
        c_position = C_TYPE::pos;
    }

    void Init(const TCubeTiling* tiling, TPipe* = nullptr) {
        if (MM_CB::DataCopyOutPtr) msot::mm::lack("with a DataCopyOut callback");
        if (product.config.enableRelu || product.config.intraBlockPartSum || product.config.isCO1Shared)
            msot::mm::lack("with enableRelu, intraBlockPartSum or isCO1Shared");
        init(tiling, constant());
    }

    void SetTensorA(const msot::Tensor<SrcAT>& a, bool isTransposeA = false) {
        set_side(product.a, a, isTransposeA, msot::mm::STAGED_A);
    }
    void SetTensorB(const msot::Tensor<SrcBT>& b, bool isTransposeB = false) {
        set_side(product.b, b, isTransposeB, msot::mm::STAGED_B);
    }
    void SetTensorA(SrcAT a) { set_scalar(product.a, a, msot::mm::STAGED_A); }
    void SetTensorB(SrcBT b) { set_scalar(product.b, b, msot::mm::STAGED_B); }
    void SetBias(const msot::Tensor<typename BIAS_TYPE::T>& bias) { set_bias(bias); }

    template <bool sync = true> bool Iterate(bool enPartialSum = false) { return iterate(sync, enPartialSum); }
    template <bool sync = true, class T> bool Iterate(bool enPartialSum, const LocalTensor<T>& sums) {
        return iterate(true, enPartialSum, &sums.address);
    }

    template <bool sync = true, bool doPad = false>
    void GetTensorC(Result c, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
        get(c.address, enAtomic, enSequentialWrite, sync);
    }
    template <bool sync = true> void GetTensorC(Global gm, Local c, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
        get(gm.address, enAtomic, enSequentialWrite, sync, &c.address);
    }
    template <bool sync = true> GlobalTensor<DstT> GetTensorC(uint8_t = 0, bool = false) {
        return global(take_ahead().start.address);
    }
    void AsyncGetTensorC(Local c) { GetTensorC<false>(c); }

    template <bool sync = true>
    void IterateAll(Result c, uint8_t enAtomic = 0, bool enSequentialWrite = false, bool waitIterateAll = false,
                    bool fakeMsg = false) {
        iterate_all(c.address, enAtomic, enSequentialWrite, sync, waitIterateAll, fakeMsg);
    }

    // A cube core gives the second form, which differs only in its types, after SetBatchNum.
    template <bool sync = true, bool waitIterateBatch = false>
    void IterateBatch(Result c, Count batchA, Count batchB, bool enSequentialWrite, Count strideA = 0, Count strideB = 0,
                      Count = 0, bool enPartialSum = false, uint8_t enAtomic = 0) {
        if (batch_a && msot::core->is_cube)
            iterate_batch(c.address, {1, batch_a, batch_b, strideA, strideB, enSequentialWrite, batchA != 0, (int)batchB}, true,
                          false);
        else
            iterate_batch(c.address, {1, batchA, batchB, strideA, strideB, enSequentialWrite, enPartialSum, enAtomic}, sync,
                          waitIterateBatch);
    }
    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(Count loops, Count batchA, Count batchB, bool enSequentialWrite, Count strideA = 0, Count strideB = 0,
                       Count = 0) {
        iterate_batch(batch_workspace(), {loops, batchA, batchB, strideA, strideB, enSequentialWrite}, sync, waitIterateBatch);
    }
    template <bool sync = true> GlobalTensor<DstT> GetBatchTensorC(Count, Count, bool = false) {
        return global(take_batch(nullptr));
    }
    template <bool sync = true> void GetBatchTensorC(Local c, Count, Count, bool = false) { take_batch(&c.address); }
    template <bool sync = true, class... Arguments> auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC(arguments...);
    }
};

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class Matmul : public MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY> {
public:
    Matmul() {
        this->client.is_dual = !MSOT_IS_CUBE_ONLY && this->product.config.enableMixDualMaster;
        this->client.needs_server = !MSOT_IS_CUBE_ONLY && !this->client.is_dual;
    }
};

inline void clearWorkspace(GM_ADDR) {}  // we keep no messages there

}  // namespace AscendC
MSOT_END

// dialect.py looks for Registration, to know a kernel's cores.
#define MSOT_REGISTRATION(name, ...)                               \
    ::msot::mm::Registration<MSOT_IS_CUBE_ONLY> name(__VA_ARGS__); \
    if (name.is_over()) return
#define MSOT_JOINED(a, b) a##b
#define MSOT_NUMBERED(number) MSOT_JOINED(msot_registration_, number)
#define REGIST_MATMUL_OBJ(...) MSOT_REGISTRATION(MSOT_NUMBERED(__LINE__), __VA_ARGS__)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
