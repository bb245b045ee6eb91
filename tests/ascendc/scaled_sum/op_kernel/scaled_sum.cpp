#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
using namespace AscendC;

template <class T> __aicore__ GlobalTensor<T> Share(void* start, uint64_t count) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((T*)start + GetBlockIdx() * count);
  return tensor;
}

extern "C" __global__ __aicore__ void scaled_sum(GM_ADDR xs, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  uint32_t count = data.split.share;
  LocalMemAllocator<> ub;
  auto sum = ub.Alloc<DTYPE_Y>(count), term = ub.Alloc<DTYPE_XS>(count);
  if (TILING_KEY_IS(1)) Duplicate(sum, 0, count);
  else if (TILING_KEY_IS(2)) DataCopy(sum, Share<DTYPE_BIAS>(bias, count), count);
  for (int at = 0; at < data.terms; at++) {
    DataCopy(term, Share<DTYPE_XS>(ListTensorDesc(xs).GetDataPtr<DTYPE_XS>(at), count), count);
    PipeBarrier<PIPE_ALL>();
    Axpy(sum, term, DTYPE_XS(data.scales[at]), count);
    PipeBarrier<PIPE_ALL>();
  }
  DataCopy(Share<DTYPE_Y>(GetUserWorkspace(workspace), count), sum, count);
  PipeBarrier<PIPE_ALL>();
  DataCopy(term, Share<DTYPE_Y>(workspace, count), count);
  PipeBarrier<PIPE_ALL>();
  SetAtomicAdd<DTYPE_Y>();
  DataCopy(Share<DTYPE_Y>(y, count), term, count);
  SetAtomicNone();
}
