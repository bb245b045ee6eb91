// y += the sum of scales[i] * xs[i], with bias if there is one. y starts from 1.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "scaled_sum_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
struct Chip { uint32_t cores; };

static ge::graphStatus Prepare(gert::TilingParseContext* context) {
  context->GetCompiledInfo<Chip>()->cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
  int64_t count = context->GetDynamicInputShape(0, 0)->GetStorageShape().GetShapeSize();
  auto scales = context->GetAttrs()->GetListFloat(0);
  std::string mode = context->GetAttrs()->GetStr(1);
  uint32_t cores = context->GetCompileInfo<Chip>()->cores;
  OP_CHECK_IF(count % (16 * cores), OP_LOGE(context, "%ld is ragged", count), return ge::GRAPH_FAILED);
  if (mode == "crash") return context->GetInputShape(9)->GetStorageShape().GetDim(0);

  ScaledSumTiling tiling;
  tiling.set_terms(context->GetIrInputInstanceInfo(0)->GetInstanceNum());
  std::copy_n(scales->GetData(), scales->GetSize(), tiling.get_scales());
  tiling.split.set_cores(cores);
  tiling.split.set_share(count / cores);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  if (mode != "unsized") context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(mode == "idle" ? 0 : cores);
  context->SetTilingKey(context->GetOptionalInputShape(1) ? 2 : 1);
  context->SetNeedAtomic(true);
  context->GetWorkspaceSizes(1)[0] = (16 << 20) + 4 * (mode == "cramped" ? 8 : count);
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(ScaledSum).Tiling(Tile).TilingParse<Chip>(Prepare);
}

namespace ops {
struct ScaledSum : OpDef {
  explicit ScaledSum(const char* name) : OpDef(name) {
    Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).Follow("xs");
    Output("y").ParamType(REQUIRED).Follow("xs").InitValue({ScalarType::FLOAT32, 1.0});
    Attr("scales").ListFloat();
    Attr("mode").AttrType(OPTIONAL).String("plain");
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(ScaledSum);
}
