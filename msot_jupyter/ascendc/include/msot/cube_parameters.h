// The enumerations and parameter structs of a cube core's basic API.
#pragma once

enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace msot {

// `count` stretches of L0C, `pitch` bytes apart.
struct Stretches {
    Address address;
    int64_t count, bytes, pitch;
};
// Before and after an instruction on `pipe` with this unitFlag.
void await_unit_flags(pipe_t pipe, int mode, const Stretches& sums);
void turn_unit_flags(pipe_t pipe, int mode, const Stretches& sums);
void clear_unit_flags();

}  // namespace msot

namespace AscendC {

using ::QuantMode_t;
enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };
enum class HF32Mode : uint8_t { DISABLE, ENABLE };
enum class HF32TransMode : uint8_t { NEAREST_EVEN, NEAREST_ZERO };
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

constexpr int32_t CUBE_MAX_SIZE = 256, PAD_SIZE = 4;
constexpr uint32_t TOTAL_L1_SIZE = 512 << 10, TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10, TOTAL_L0C_SIZE = 128 << 10;

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};

struct IsResetLoad3dConfig {
    constexpr IsResetLoad3dConfig(bool setsMatrix = true, bool setsPadding = true) : isSetFMatrix(setsMatrix), isSetPadding(setsPadding) {}
    bool isSetFMatrix, isSetPadding;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

struct LoadData2DParams {
    constexpr LoadData2DParams() {}
    constexpr LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t id, uint16_t gap, bool transposes, uint8_t descends)
        : startIndex(start), repeatTimes(repeats), srcStride(stride), sid(id), dstGap(gap), ifTranspose(transposes), addrMode(descends) {}
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
    constexpr LoadData2dTransposeParams() {}
    constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap, uint16_t fractalGap, uint8_t descends = 0)
        : startIndex(start), repeatTimes(repeats), srcStride(stride), dstGap(gap), dstFracGap(fractalGap), addrMode(descends) {}
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
};

template <class T> struct LoadData3DParamsV2 {
    constexpr LoadData3DParamsV2() {}
    constexpr LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t k, uint16_t m,
                                 uint16_t kStart, uint16_t mStart, uint8_t stepW, uint8_t stepH, uint8_t tapsW, uint8_t tapsH,
                                 uint8_t dilationW, uint8_t dilationH, bool transposes, bool smallK, T value, bool widerW = false,
                                 bool widerH = false, bool fromRight = false)
        : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(height), l1W(width), channelSize(channels), kExtension(k), mExtension(m),
          kStartPt(kStart), mStartPt(mStart), strideW(stepW), strideH(stepH), filterW(tapsW), filterH(tapsH), dilationFilterW(dilationW),
          dilationFilterH(dilationH), enTranspose(transposes), enSmallK(smallK), padValue(value), filterSizeW(widerW), filterSizeH(widerH),
          fMatrixCtrl(fromRight) {}
    uint8_t padList[4] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    T padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
    constexpr LoadData3DParamsV2Pro(uint16_t channels = 0, bool transposes = false, bool smallK = false, bool widerW = false, bool widerH = false,
                                    bool fromRight = false, uint64_t extent = 0, uint64_t filter = 0x010101010101)
        : channelSize(channels), enTranspose(transposes), enSmallK(smallK), filterSizeW(widerW), filterSizeH(widerH), fMatrixCtrl(fromRight),
          extConfig(extent), filterConfig(filter) {}
    uint16_t channelSize;
    bool enTranspose, enSmallK, filterSizeW, filterSizeH, fMatrixCtrl;
    uint64_t extConfig, filterConfig;
};

struct LoadDataRepeatParam {
    constexpr LoadDataRepeatParam(uint16_t stride = 0, uint8_t repeats = 1, uint8_t mode = 0) : repeatStride(stride), repeatTime(repeats), repeatMode(mode) {}
    uint16_t repeatStride;
    uint8_t repeatTime, repeatMode;
};

template <class T> struct InitConstValueParams {
    constexpr InitConstValueParams() {}
    constexpr InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};
};

struct MmadParams {
    constexpr MmadParams() {}
    constexpr MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t flag, bool fromTable, bool fromZero)
        : m(m), n(n), k(k), unitFlag(flag), cmatrixSource(fromTable), cmatrixInitVal(fromZero) {}
    constexpr MmadParams(uint16_t m, uint16_t n, uint16_t k, bool accumulates, int32_t, bool, bool, bool) : m(m), n(n), k(k), isBias(accumulates) {}
    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool isBias = false, cmatrixSource = false, cmatrixInitVal = true, kDirectionAlign = false;
    // Atlas A2 takes no notice of these.
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false, disableGemv = false;
};

struct FixpipeParamsV220 {
    constexpr FixpipeParamsV220() {}
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu, QuantMode_t mode = NoQuant, uint64_t scalar = 0,
                                uint16_t count = 1, uint16_t srcMatrix = 0, uint16_t dstMatrix = 0, uint8_t flag = 0)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst), reluEn(relu), quantPre(mode), deqScalar(scalar), ndNum(count),
          srcNdStride(srcMatrix), dstNdStride(dstMatrix), unitFlag(flag) {}
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

struct DataCopyCO12DstParams {
    constexpr DataCopyCO12DstParams() {}
    constexpr DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t dst, uint16_t src, QuantMode_t mode, uint8_t relu, bool splits, bool toRows)
        : nSize(n), mSize(m), dstStride(dst), srcStride(src), quantPre(mode), reluPre(relu), channelSplit(splits), nz2ndEn(toRows) {}
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    uint8_t unitFlag = 0, sid = 0;
};

}  // namespace AscendC
