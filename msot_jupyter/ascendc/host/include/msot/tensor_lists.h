// A DYNAMIC input or output. It is given as words: the offset in bytes of the pointers; for each tensor its rank
// and index, then its dimensions; and then a pointer to each.
#pragma once
#include "kernel_operator.h"

namespace AscendC {
template <class T> struct TensorDesc {
  uint64_t rank = 0, index = 0, *shape = nullptr;
  T* data = nullptr;

  void SetShapeAddr(uint64_t* room) { shape = room; }
  uint64_t GetDim() const { return rank; }
  uint64_t GetIndex() const { return index; }
  uint64_t GetShape(uint32_t axis) const { return shape[axis]; }
  T* GetDataPtr() const { return data; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++) count *= shape[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data, count);
    return tensor;
  }
};

class ListTensorDesc {
 public:
  ListTensorDesc(void* list = nullptr, uint32_t = ~0u, uint32_t = ~0u) { Init(list); }
  void Init(void* list, uint32_t = ~0u, uint32_t = ~0u) { words_ = static_cast<uint64_t*>(list); }
  uint32_t GetSize() const {
    uint32_t count = 0;
    for (uint64_t* at = words_ + 1; at < pointers(); at = after(at)) count++;
    return count;
  }
  template <class T> T* GetDataPtr(uint32_t index) const { return reinterpret_cast<T*>(pointers()[index]); }
  template <class T> void GetDesc(TensorDesc<T>& tensor, uint32_t index) const {
    uint64_t* at = words_ + 1;
    for (uint32_t skipped = 0; skipped < index; skipped++) at = after(at);
    tensor.rank = uint32_t(*at), tensor.index = index, tensor.data = GetDataPtr<T>(index);
    for (uint32_t axis = 0; axis < tensor.rank; axis++) tensor.shape[axis] = at[1 + axis];
  }

 private:
  uint64_t* pointers() const { return words_ + words_[0] / 8; }
  static uint64_t* after(uint64_t* tensor) { return tensor + 1 + uint32_t(*tensor); }
  uint64_t* words_;
};
}  // namespace AscendC
