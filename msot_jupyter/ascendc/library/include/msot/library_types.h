// The parameter structs and options of the library's calls, which library/*.py declares.
#pragma once
#include "msot/tiling_structs.h"

namespace AscendC {
// These choose among Huawei's algorithms. We have one for each function.
enum class AtanAlgo { TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct AtanConfig { AtanAlgo algo = {}; };
struct ErfConfig { ErfAlgo algo = {}; };
struct TanhConfig { TanhAlgo algo = {}; };
struct PowerConfig { PowerAlgo algo = {}; };
struct FmodConfig { FmodAlgo algo = {}; uint32_t iterationNum = 11; };
inline constexpr SinConfig defaultSinConfig, defaultCosConfig;
inline constexpr AtanConfig defaultAtanConfig;
inline constexpr ErfConfig defaultErfConfig;
inline constexpr TanhConfig DEFAULT_TANH_CONFIG;
inline constexpr PowerConfig defaultPowerConfig;
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG;

struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = {};
};
inline constexpr CumSumConfig defaultCumSumConfig;
struct CumSumInfo { uint32_t outter = 0, inner = 0; };
struct SumParams { uint32_t outter = 1, inner = 0, n = 0; };
struct MeanParams { uint32_t outter = 1, inner = 0, n = 0; };
namespace Pattern::Reduce {
struct AR { static constexpr int axis = 1; };
struct RA { static constexpr int axis = 0; };
}  // namespace Pattern::Reduce

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0, oriSrcK = 0;
  SoftmaxMode mode = {};
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;
struct SoftMaxShapeInfo { uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0; };
struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375;
};

struct LayerNormConfig { bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true; };
struct NormalizeConfig {
  ReducePattern reducePattern = {};
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
struct WelfordUpdateConfig { bool isInplace = false; };
struct WelfordFinalizeConfig { bool isCorrection = false; };
inline constexpr LayerNormConfig LNCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NORM;
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
struct LayerNormPara { uint32_t aLength, rLength, rLengthWithPadding; };
struct NormalizePara { uint32_t aLength, rLength, rLengthWithPadding; };
struct LayerNormGradShapeInfo { DataFormat dataFormat = DataFormat::ND; };
struct WelfordUpdateParam { uint32_t rnLength, abLength, abComputeLength; float nRec; };
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec, rRecWithCorrection;
};

struct AscendQuantConfig { uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0; };
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;
enum DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams { uint32_t m, n, calCount; };
struct AntiQuantShapeInfo { uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0; };

struct PadParams {
  uint16_t leftPad, rightPad;
  int32_t padValue;
  PadParams(uint16_t left = 0, uint16_t right = 0, int32_t value = 0) : leftPad(left), rightPad(right), padValue(value) {}
};
struct UnPadParams {
  uint16_t leftPad, rightPad;
  UnPadParams(uint16_t left = 0, uint16_t right = 0) : leftPad(left), rightPad(right) {}
};
struct DropOutShapeInfo { uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0; };
struct SelectWithBytesMaskShapeInfo { uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0; };
struct TopKInfo { int32_t outter = 1, inner = 0, n = 0; };
}  // namespace AscendC
