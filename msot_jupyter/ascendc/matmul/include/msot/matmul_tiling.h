// The host's tiling classes. They collect a request, and matmul/tiling.py answers it.
#pragma once
#include <iostream>  // programs rely on it, as CANN's header lets it out

#include "msot_host/platform.h"
#include "msot_host/tiling_data.h"

namespace matmul_tiling {
using AscendC::tiling::TCubeTiling;

enum class TPosition : int32_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX };
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32 };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };
// Operators cast a ge::DataType to this, so it has the same numbers.
enum class DataType : int32_t {
  DT_FLOAT = ge::DT_FLOAT, DT_FLOAT16 = ge::DT_FLOAT16, DT_INT8 = ge::DT_INT8, DT_INT16 = ge::DT_INT16,
  DT_UINT16 = ge::DT_UINT16, DT_UINT8 = ge::DT_UINT8, DT_INT32 = ge::DT_INT32, DT_INT64 = ge::DT_INT64,
  DT_UINT32 = ge::DT_UINT32, DT_UINT64 = ge::DT_UINT64, DT_BOOL = ge::DT_BOOL, DT_DOUBLE = ge::DT_DOUBLE,
  DT_BF16 = ge::DT_BF16, DT_BFLOAT16 = DT_BF16, DT_UNDEFINED = ge::DT_UNDEFINED, DT_INT4 = ge::DT_INT4, DT_MAX = 34
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};
struct SysTilingTempBufSize {
  int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};
struct MatmulConfigParams {
  int32_t mmConfigType = 1;
  bool enableL1CacheUB = false;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  MatrixTraverse traverse = MatrixTraverse::NOSET;
  bool enVecND2NZ = false;
  MatmulConfigParams(int32_t type = 1, bool caches = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse traverse = MatrixTraverse::NOSET, bool converts = false)
      : mmConfigType(type), enableL1CacheUB(caches), scheduleType(schedule), traverse(traverse), enVecND2NZ(converts) {}
};

class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
  explicit MatmulApiTilingBase(const PlatformInfo& chip) { SetBufferSpace(chip.l1Size, chip.l0CSize, chip.ubSize); }

  int32_t SetAType(TPosition position, CubeFormat, DataType type, bool = false) {
    return asked.bits = bits_of(type), asked.stays_whole[0] = position == TPosition::TSCM, 0;
  }
  int32_t SetBType(TPosition position, CubeFormat, DataType, bool = false) { return asked.stays_whole[1] = position == TPosition::TSCM, 0; }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetCType(TPosition position, CubeFormat, DataType type) {
    bool is_in_ub = position >= TPosition::VECIN && position <= TPosition::VECCALC;
    return asked.result_bytes = is_in_ub * bits_of(type) / 8, 0;
  }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(shape, {m, n, k}); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return chosen.M = m, chosen.N = n, chosen.Ka = ka, chosen.Kb = kb, 0;
  }
  int32_t EnableBias(bool has_bias = false) { return asked.has_bias = has_bias, 0; }
  int32_t SetBias(bool has_bias = false) { return EnableBias(has_bias); }
  int32_t SetDequantType(DequantType type) { return asked.has_scales = type == DequantType::TENSOR, 0; }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(asked.base, {m, n, k}); }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t bt = -1) { return set(asked.room, {l1, l0c, ub, bt}); }
  int32_t SetTraverse(MatrixTraverse traverse) { return chosen.iterateOrder = traverse == MatrixTraverse::FIRSTN, 0; }
  void SetMatmulConfigParams(const MatmulConfigParams& params = {}) {
    if (params.traverse != MatrixTraverse::NOSET) SetTraverse(params.traverse);
  }
  template <class... Rest> void SetMatmulConfigParams(int32_t type, Rest... rest) { SetMatmulConfigParams(MatmulConfigParams(type, rest...)); }

  // The documentation says that the first three have no effect yet. Our blocks suit a sparse B as they are.
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetSparse(bool = false) { return 0; }
  bool EnableL1BankConflictOptimise() { return false; }

#define MSOT_SET_LAYOUT(side, S, D)                                                                         \
  int32_t Set##side##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {                        \
    chosen.side##LayoutInfoB = b, chosen.side##LayoutInfo##S = s, chosen.side##LayoutInfoN = n;             \
    return chosen.side##LayoutInfoG = g, chosen.side##LayoutInfo##D = d, 0;                                 \
  }
  MSOT_SET_LAYOUT(A, S, D) MSOT_SET_LAYOUT(B, S, D) MSOT_SET_LAYOUT(C, S1, S2)
  int32_t SetBatchNum(int32_t batch) { return chosen.BatchNum = batch, 0; }
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
    if (shape[0] <= 0) SetShape(m, n, k);
    SetBatchNum(batchA > batchB ? batchA : batchB);
    return SetALayout(batchA, m, 1, 1, k), SetBLayout(batchB, n, 1, 1, k), SetCLayout(chosen.BatchNum, m, 1, 1, n);
  }

  int64_t GetTiling(TCubeTiling& tiling) {
    int32_t whole[] = {chosen.M, chosen.N, chosen.Ka};
    for (int axis = 0; axis < 3; ++axis) asked.shape[axis] = shape[axis] > 0 ? shape[axis] : whole[axis];
    msot::begin("matmul_tiling");
    msot::put("", asked);
    msot::describe("", chosen);
    if (msot::finish(msot::ASK)) return -1;
    tiling = chosen;
    if (whole[0] <= 0) tiling.M = shape[0], tiling.N = shape[1], tiling.Ka = tiling.Kb = shape[2];
    return 0;
  }
  int32_t GetBaseM() const { return chosen.baseM; }
  int32_t GetBaseN() const { return chosen.baseN; }
  int32_t GetBaseK() const { return chosen.baseK; }

 protected:
  // A Problem of tiling.py.
  struct Request {
    int32_t shape[3], room[4], bits = 16, result_bytes, has_bias, has_scales, cores = 1;
    int32_t stays_whole[3] = {0, 0, 1}, single[3], least_single[3], most_single[3], single_multiple[3], base[3];
  } asked = {};
  int32_t shape[3] = {};
  TCubeTiling chosen;

  template <int count> static int32_t set(int32_t (&sizes)[count], const int32_t (&given)[count]) {
    return __builtin_memcpy(sizes, given, sizeof sizes), 0;
  }
  static int bits_of(DataType type) {
    if (type == DataType::DT_INT4) return 4;
    return type == DataType::DT_INT8 ? 8 : type == DataType::DT_FLOAT16 || type == DataType::DT_BF16 ? 16 : 32;
  }
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
  int32_t SetDim(int32_t cores) { return cores > 0 ? asked.cores = cores, 0 : -1; }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(asked.single, {m, n, k}); }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return set(asked.single_multiple, {m, n, k}); }
  int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1, int32_t minK = -1) {
    return set(asked.most_single, {maxM, maxN, maxK}), set(asked.least_single, {minM, minN, minK});
  }
  void EnableMultiCoreSplitK(bool splits) { asked.stays_whole[2] = !splits; }
  void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    return m = chosen.singleCoreM, n = chosen.singleCoreN, k = chosen.singleCoreK, chosen.usedCoreNum ? 0 : -1;
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const {
    if (!chosen.usedCoreNum) return -1;
    along_m = (asked.shape[0] - 1) / chosen.singleCoreM + 1, along_n = (asked.shape[1] - 1) / chosen.singleCoreN + 1;
    return cores = chosen.usedCoreNum, 0;
  }
};

class BatchMatmulTiling : public MultiCoreMatmulTiling {
 public:
  using MultiCoreMatmulTiling::MultiCoreMatmulTiling;
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n, int32_t& batch_m, int32_t& batch_n) const {
    return batch_m = batch_n = 1, MultiCoreMatmulTiling::GetCoreNum(cores, along_m, along_n);
  }
};
}  // namespace matmul_tiling

#define MSOT_MATMUL_SIZES(Name)                                                                      \
  inline int32_t Name(const TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {       \
    return sizes = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize}, 0;                 \
  }
MSOT_MATMUL_SIZES(MatmulGetTmpBufSize) MSOT_MATMUL_SIZES(MatmulGetTmpBufSizeV2)
MSOT_MATMUL_SIZES(MultiCoreMatmulGetTmpBufSize) MSOT_MATMUL_SIZES(MultiCoreMatmulGetTmpBufSizeV2)
MSOT_MATMUL_SIZES(BatchMatmulGetTmpBufSize) MSOT_MATMUL_SIZES(BatchMatmulGetTmpBufSizeV2)
