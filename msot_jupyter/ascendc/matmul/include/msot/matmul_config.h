// The template arguments of Matmul: types, configurations, constant tilings, callbacks and policies.
#pragma once

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1, ITERATE_MODE_ALL = 2, ITERATE_MODE_BATCH = 4, ITERATE_MODE_N_BATCH = 8, ITERATE_MODE_DEFAULT = 255
};

struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false, enableInit = true;
    BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true;
    bool enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
    bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false, isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 64 << 10;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
        BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true, IterateOrder iterateOrder = IterateOrder::UNDEF,
        ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true, bool enableMixDualMaster = false,
        BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH) {
    return {.doNorm = true, .intrinsicsCheck = intrinsicsLimit, .isNBatch = batchLoop, .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag, .batchMode = bmmMode, .enableReuse = isMsgReuse, .iterateOrder = iterateOrder,
            .scheduleType = scheduleType, .enableMixDualMaster = enableMixDualMaster, .bmmOutMode = bmmOutMode};
}
constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
        bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false, bool enUnitFlag = false,
        bool isMsgReuse = true, bool enableUBReuse = true, bool enableL1CacheUB = false, bool enableMixDualMaster = false,
        bool enableKdimReorderLoad = false) {
    return {.doMultiDataLoad = true, .intrinsicsCheck = intrinsicsLimit, .isNBatch = batchLoop, .enVecND2NZ = isVecND2NZ,
            .doMTE2Preload = doMTE2Preload, .enUnitFlag = enUnitFlag, .isPerTensor = isPerTensor,
            .hasAntiQuantOffset = hasAntiQuantOffset, .enableReuse = isMsgReuse, .enableUBReuse = enableUBReuse,
            .enableL1CacheUB = enableL1CacheUB, .enableMixDualMaster = enableMixDualMaster, .enableKdimReorderLoad = enableKdimReorderLoad};
}
constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
        bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false) {
    MatmulConfig config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
    return config.doMultiDataLoad = false, config.doSpecialMDL = true, config;
}
constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
        bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    return {.doBasicBlock = true, .basicM = basicM, .basicN = basicN, .basicK = basicK, .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop, .batchMode = bmmMode};
}
constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
        BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isDoubleCache = false, bool enUnitFlag = true) {
    return {.intrinsicsCheck = intrinsicsLimit, .isNBatch = batchLoop, .enVecND2NZ = isVecND2NZ, .enUnitFlag = enUnitFlag,
            .doIBShareNorm = true, .batchMode = bmmMode, .enableDoubleCache = isDoubleCache};
}
constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(), CFG_IBSHARE_NORM = GetIBShareNormConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

// The parts that GetMMConfig takes.
struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
    constexpr void set_in(MatmulConfig& to) const {
        to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
        to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
    }
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
    constexpr void set_in(MatmulConfig& to) const { to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset; }
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    constexpr void set_in(MatmulConfig& to) const {
        to.isNBatch = isNBatch, to.batchMode = batchMode, to.isBiasBatch = isBiasBatch, to.bmmOutMode = bmmOutMode;
    }
};
struct MatmulFuncParams {
    bool intrinsicsLimit, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse = true, isPartialOutput = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
    constexpr void set_in(MatmulConfig& to) const {
        to.intrinsicsCheck = intrinsicsLimit, to.enVecND2NZ = enVecND2NZ, to.enableDoubleCache = enableDoubleCache;
        to.enableL1CacheUB = enableL1CacheUB, to.doMTE2Preload = doMTE2Preload, to.iterateOrder = iterateOrder;
        to.scheduleType = scheduleType, to.enableReuse = enableReuse, to.enableUBReuse = enableUBReuse;
        to.isPartialOutput = isPartialOutput, to.isA2B2Shared = isA2B2Shared, to.isEnableChannelSplit = isEnableChannelSplit;
        to.enableKdimReorderLoad = enableKdimReorderLoad, to.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    }
};
template <MatmulConfigMode mode, class... Parts> constexpr MatmulConfig GetMMConfig(Parts&&... parts) {
    MatmulConfig modes[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM}, config = modes[(int)mode];
    (parts.set_in(config), ...);
    return config;
}

// A field that is 0 comes from the tiling that is given at run time.
struct MatmulApiStaticTiling : TCubeTiling {
    MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::CubeFormat, ::LayoutMode, ::BatchMode, ::BatchOutMode, ::IterateOrder, ::IterateMode, ::ScheduleType;
using ::MatmulConfig, ::MatmulConfigMode, ::MatmulApiStaticTiling, ::CFG_NORM, ::CFG_MDL, ::CFG_IBSHARE_NORM, ::MM_CFG_BB;
using ::MatmulShapeParams, ::MatmulQuantParams, ::MatmulBatchParams, ::MatmulFuncParams, ::GetMMConfig;
using ::GetNormalConfig, ::GetMDLConfig, ::GetSpecialMDLConfig, ::GetBasicConfig, ::GetIBShareNormConfig;

template <TPosition position, CubeFormat form, class Type, bool transposes = false, LayoutMode batches = LayoutMode::NONE,
          bool is_shared = false, TPosition source = TPosition::GM>
struct MatmulType {
    using T = Type;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = form;
    static constexpr LayoutMode layout = batches;
    static constexpr bool isTrans = transposes, ibShare = is_shared;
};
template <TPosition position, TPosition index, CubeFormat form, class Type, bool transposes = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false>
struct SparseMatmulType : MatmulType<position, form, Type, transposes, batches, is_shared> {
    static constexpr TPosition indexPosition = index;
};

template <class T> struct GetMmDstType {
    using Type = std::conditional_t<msot::is_real<T>, float, int32_t>;
};

struct DataCopyOutParams {
    uint16_t cBurstNum, burstLen, srcStride;
    uint32_t dstStride;
    uint16_t oriNSize;
    bool enUnitFlag;
    uint64_t quantScalar, cbufWorkspaceAddr;
};
using MatmulCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);
using MatmulCopyOut = void (*)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
template <MatmulCopyOut out = nullptr, MatmulCopyIn a = nullptr, MatmulCopyIn b = nullptr> struct MatmulCallBackFunc {
    static constexpr MatmulCopyOut DataCopyOutPtr = out;
    static constexpr MatmulCopyIn CopyA1Ptr = a, CopyB1Ptr = b;
};

namespace Impl {
constexpr int32_t L1_SIZE = 512 << 10, QUEUE_DEPTH = 1;
namespace Detail {
// `triangle` is the sign of column - row in the blocks that are skipped.
template <const auto&, class...> struct MatmulPolicy { static constexpr int triangle = 0; };
template <const auto&, class...> struct NBuffer33MatmulPolicy { static constexpr int triangle = 0; };
template <const auto&, class...> struct TrianUpperMatmulPolicy { static constexpr int triangle = -1; };
template <const auto&, class...> struct TrianLowerMatmulPolicy { static constexpr int triangle = 1; };
}  // namespace Detail
}  // namespace Impl
#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) template <const auto& = MM_CFG, typename...> class MATMUL_POLICY = AscendC::Impl::Detail::DEFAULT

// Two loads of A and two of B fill L1, as in tiling.py.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = Impl::L1_SIZE) {
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    tiling.singleCoreM = config.singleCoreM, tiling.singleCoreN = config.singleCoreN, tiling.singleCoreK = config.singleCoreK;
    tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
    int64_t blocks = (tiling.baseM + tiling.baseN) * tiling.baseK * msot::bits_of<typename A::T> / 8;
    if (!blocks) return tiling;
    int32_t step = 1;
    while (4 * step * blocks + 12 * tiling.baseN <= l1Size) step *= 2;
    tiling.stepM = tiling.stepN = 1, tiling.stepKa = tiling.stepKb = step, tiling.depthA1 = tiling.depthB1 = 2 * step;
    return tiling;
}

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}
