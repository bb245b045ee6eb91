// Names that the manual leaves out, but that Huawei's open operators use. Each stands for a documented call.
#pragma once

#define ASSERT_MSG(...)

MSOT_BEGIN
namespace msot {
template <class T> AscendC::LocalTensor<T> in_ub(T* start) { return {{(uint8_t*)start, 0, UB}, 0, AscendC::TPosition::VECCALC}; }
template <class T> AscendC::GlobalTensor<T> in_gm(T* start) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(start);
  return tensor;
}
template <int64_t Core::* field> struct Register {
  operator int64_t() const { return core->*field; }
};
inline uint64_t address_registers[8][8];
}  // namespace msot

namespace AscendC {
constexpr int32_t B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8, BYTE_PER_FRACTAL = 512;
constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32, B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64, BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;

// A template, so that a kernel's own function of this name is preferred.
template <class = void> constexpr uint32_t Ceil(uint32_t count, uint32_t unit) { return DivCeil(count, unit); }

struct AscendCUtils {
  template <class T, bool sets = true> static void SetMask(int32_t count) { if (sets) SetVectorMask<T>(count); }
  template <class T, bool sets = true> static void SetMask(uint64_t high, uint64_t low) { if (sets) SetVectorMask<T>(high, low); }
  template <class T> static void SetMaskCount() { AscendC::SetMaskCount(); }
  template <class T> static void SetMaskNorm() { AscendC::SetMaskNorm(); }
  static void ResetMask() { AscendC::ResetMask(); }
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t item_size) { return ONE_BLK_SIZE / item_size; }
};

// Without a type, it gives the register's bits.
template <int = 0> uint64_t GetAccVal() { return __builtin_bit_cast(uint32_t, GetAccVal<float>()); }

template <class T> void DuplicateImpl(T* dst, msot::Same<T> value, int32_t count) { Duplicate(msot::in_ub(dst), value, count); }
template <class T> void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params) { DataCopy(msot::in_ub(dst), msot::in_gm(src), params); }
template <class T> void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) { DataCopy(msot::in_gm(dst), msot::in_ub(src), params); }
template <class T> void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& params, const DataCopyPadExtParams<T>& pad) {
  DataCopyPad(msot::in_ub(dst), msot::in_gm(src), params, pad);
}
template <class T> void DataCopyPadUB2GMImpl(T* dst, T* src, const DataCopyExtParams& params) {
  DataCopyPad(msot::in_gm(dst), msot::in_ub(src), params);
}
template <class T> void TransDataTo5HDImpl(T* dst[16], T* src[16], const TransDataTo5HDParams& params) {
  TransDataTo5HD<T>((const uint64_t*)dst, (const uint64_t*)src, params);
}
}  // namespace AscendC

// The compiler's intrinsics, on pointers. The vector ones obey the mask register.
inline constexpr msot::Register<&msot::Core::block> block_idx;
inline constexpr msot::Register<&msot::Core::blocks> block_num;
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
template <int = 0> uint64_t get_acc_val() { return AscendC::GetAccVal(); }
template <class T = float> uint64_t get_max_min_cnt() {
  T pair[2];
  AscendC::GetReduceMaxMinCount(pair[0], pair[1]);
  return __builtin_bit_cast(uint64_t, pair);
}
template <class T> void vcadd(T* dst, T* src, uint8_t repeats, uint16_t dst_repeat, uint16_t block, uint16_t src_repeat, bool) {
  AscendC::WholeReduceSum<T, false>(msot::in_ub(dst), msot::in_ub(src), 0, repeats, dst_repeat, block, src_repeat);
}
template <class T> void vector_dup(T* dst, msot::Same<T> value, uint8_t repeats, uint16_t block, uint16_t, uint8_t repeat, uint8_t) {
  AscendC::Duplicate<T, false>(msot::in_ub(dst), value, 0, repeats, block, repeat);
}
template <class T, class... Strides> void vor(T* dst, T* x, T* y, uint8_t repeats, Strides... strides) {
  AscendC::Or<T, false>(msot::in_ub(dst), msot::in_ub(x), msot::in_ub(y), 0, repeats, AscendC::BinaryRepeatParams(strides...));
}
template <class T> void vtranspose(T* dst, T* src) { AscendC::Transpose(msot::in_ub(dst), msot::in_ub(src)); }
template <class T> void copy_ubuf_to_ubuf(T* dst, void* src, uint8_t, uint16_t bursts, uint16_t blocks, uint16_t src_gap, uint16_t dst_gap) {
  AscendC::DataCopy(msot::in_ub(dst), msot::in_ub((T*)src), AscendC::DataCopyParams(bursts, blocks, src_gap, dst_gap));
}
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
inline void set_va_reg_sb(ub_addr8_t to, const uint64_t* addresses) { __builtin_memcpy(msot::address_registers[to], addresses, 64); }
template <class T = half> void scatter_vnchwconv_b16(ub_addr8_t dst, ub_addr8_t src, uint8_t repeats, uint16_t dst_step, uint16_t src_step) {
  AscendC::TransDataTo5HD<T>(msot::address_registers[dst], msot::address_registers[src], {false, false, repeats, dst_step, src_step});
}
MSOT_END
