#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(Split)
TILING_DATA_FIELD_DEF(uint8_t, cores);
TILING_DATA_FIELD_DEF(uint64_t, share);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(SplitOp, Split)

BEGIN_TILING_DATA_DEF(ScaledSumTiling)
TILING_DATA_FIELD_DEF(uint16_t, terms);
TILING_DATA_FIELD_DEF_ARR(float, 3, scales);
TILING_DATA_FIELD_DEF_STRUCT(Split, split);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ScaledSum, ScaledSumTiling)
}
