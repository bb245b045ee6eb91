// What a tiling function is given. The contexts of shape inference only compile: a caller supplies the outputs.
#pragma once
#include "graph_types.h"
#include "platform.h"

namespace gert {
struct StorageFormat {
  ge::Format format = ge::FORMAT_ND;
  ge::Format GetOriginFormat() const { return format; }
  ge::Format GetStorageFormat() const { return format; }
};

struct Tensor {
  StorageShape shape;
  StorageFormat format;
  ge::DataType dtype = ge::DT_UNDEFINED;
  std::string bytes;  // Empty unless the caller gave a small array.

  const StorageShape& GetShape() const { return shape; }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
  ge::DataType GetDataType() const { return dtype; }
  const StorageFormat& GetFormat() const { return format; }
  ge::Format GetOriginFormat() const { return format.format; }
  ge::Format GetStorageFormat() const { return format.format; }
  const void* GetAddr() const { return bytes.empty() ? nullptr : bytes.data(); }
  template <class T> const T* GetData() const { return static_cast<const T*>(GetAddr()); }
};
using CompileTimeTensorDesc = Tensor;

struct ContinuousVector {
  const void* items;
  size_t count;
  size_t GetSize() const { return count; }
  size_t GetCapacity() const { return count; }
  const void* GetData() const { return items; }
};
template <class T> struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(items); }
};
struct ContinuousVectorVector : TypedContinuousVector<ContinuousVector> {
  const ContinuousVector* Get(size_t index) const { return index < count ? GetData() + index : nullptr; }
};

struct RuntimeAttrs {
  std::vector<const void*> values;
  size_t GetAttrNum() const { return values.size(); }
  template <class T> const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
  }
  auto GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  auto GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  auto GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  auto GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
};

class TilingData {
 public:
  void* GetData() { return bytes_.data(); }
  const void* GetData() const { return bytes_.data(); }
  size_t GetCapacity() const { return bytes_.size(); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  template <class T> ge::graphStatus Append(const T* values, size_t count) {
    if (memcpy_s(bytes_.data() + size_, GetCapacity() - size_, values, count * sizeof(T))) return ge::GRAPH_FAILED;
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <class T> ge::graphStatus Append(const T& value) { return Append(&value, 1); }

 private:
  std::vector<char> bytes_ = std::vector<char>(1 << 18);
  size_t size_ = 0;
};

// Where one declared input or output lies among the tensors given: none if it is left out, several if it is a list.
struct AnchorInstanceInfo {
  size_t start = 0, count = 0;
  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }
};

struct Anchors {
  std::vector<Tensor> tensors;
  std::vector<AnchorInstanceInfo> declared;
  const Tensor* at(size_t index) const { return index < tensors.size() ? &tensors[index] : nullptr; }
  const AnchorInstanceInfo* anchor(size_t index) const { return index < declared.size() ? &declared[index] : nullptr; }
  const Tensor* at(size_t index, size_t member) const {
    return anchor(index) && member < declared[index].count ? at(declared[index].start + member) : nullptr;
  }
};

struct ExtendedKernelContext {
  std::string type;
  Anchors inputs, outputs;
  RuntimeAttrs attributes;

  const char* GetNodeName() const { return type.c_str(); }
  const char* GetNodeType() const { return type.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &attributes; }
  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  size_t GetComputeNodeInputNum() const { return inputs.tensors.size(); }
  size_t GetComputeNodeOutputNum() const { return outputs.tensors.size(); }
  size_t GetInputsNum() const { return inputs.tensors.size(); }
  size_t GetOutputsNum() const { return outputs.tensors.size(); }
  size_t GetIrInputsNum() const { return inputs.declared.size(); }
  auto GetIrInputInstanceInfo(size_t index) const { return inputs.anchor(index); }
  auto GetInputInstanceInfo(size_t index) const { return inputs.anchor(index); }
  auto GetIrOutputInstanceInfo(size_t index) const { return outputs.anchor(index); }
  auto GetOutputDesc(size_t index) const { return outputs.at(index); }
};
using ComputeNodeInfo = ExtendedKernelContext;

// The plain getter counts the tensors given; the others count the declared inputs.
#define MSOT_INPUT_GETTERS(What, from_tensor)                                                      \
  auto GetInput##What(size_t index) const { return from_tensor(inputs.at(index)); }                \
  auto GetRequiredInput##What(size_t index) const { return from_tensor(inputs.at(index, 0)); }     \
  auto GetOptionalInput##What(size_t index) const { return from_tensor(inputs.at(index, 0)); }     \
  auto GetDynamicInput##What(size_t index, size_t member) const { return from_tensor(inputs.at(index, member)); }

struct TensorContext : ExtendedKernelContext {
  MSOT_INPUT_GETTERS(Desc, )
  MSOT_INPUT_GETTERS(Tensor, )
};

struct TilingParseContext : TensorContext {
  void* compile_info = nullptr;
  fe::PlatFormInfos* GetPlatformInfo() const { return &fe::chosen_platform; }
  const char* GetCompiledJson() const { return "{}"; }
  template <class T> T* GetCompiledInfo() const { return static_cast<T*>(compile_info); }
};

struct TilingContext : TilingParseContext {
  TilingData data;
  uint64_t key = 0;
  uint32_t blocks = 0;
  bool atomic = false;
  size_t workspaces[16] = {}, workspace_count = 0;

  static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
  MSOT_INPUT_GETTERS(Shape, shape_of)
  auto GetOutputShape(size_t index) const { return shape_of(outputs.at(index)); }
  template <class T = void> const T* GetCompileInfo() const { return GetCompiledInfo<T>(); }
  TilingData* GetRawTilingData() { return &data; }
  template <class T> T* GetTilingData() {
    if (sizeof(T) > data.GetCapacity()) return nullptr;
    data.SetDataSize(sizeof(T));
    return static_cast<T*>(data.GetData());
  }
  size_t* GetWorkspaceSizes(size_t count) { return count > 16 ? nullptr : (workspace_count = count, workspaces); }
  size_t GetWorkspaceNum() const { return workspace_count; }
  ge::graphStatus SetTilingKey(uint64_t value) { return key = value, ge::GRAPH_SUCCESS; }
  uint64_t GetTilingKey() const { return key; }
  ge::graphStatus SetBlockDim(uint32_t count) { return blocks = count, ge::GRAPH_SUCCESS; }
  ge::graphStatus SetSimdNumBlocks(uint32_t count) { return SetBlockDim(count); }
  uint32_t GetBlockDim() const { return blocks; }
  uint32_t GetSimdNumBlocks() const { return blocks; }
  ge::graphStatus SetNeedAtomic(bool needed) { return atomic = needed, ge::GRAPH_SUCCESS; }
  bool NeedAtomic() const { return atomic; }
  // All cores of a simulated launch start together, which is what the batch mode asks for.
  ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }
  int32_t GetDeterministic() const { return 0; }
};

struct InferShapeContext : TensorContext {
  static const Shape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetOriginShape() : nullptr; }
  MSOT_INPUT_GETTERS(Shape, shape_of)
  Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(shape_of(outputs.at(index))); }
};

struct InferDataTypeContext : TensorContext {
  static ge::DataType dtype_of(const Tensor* tensor) { return tensor ? tensor->dtype : ge::DT_UNDEFINED; }
  MSOT_INPUT_GETTERS(DataType, dtype_of)
  ge::DataType GetOutputDataType(size_t index) const { return dtype_of(outputs.at(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) {
    return outputs.at(index) ? (outputs.tensors[index].dtype = dtype, ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
  }
};

template <class T> struct Range {
  T *least = nullptr, *most = nullptr;
  T* GetMin() const { return least; }
  T* GetMax() const { return most; }
  void SetMin(T* value) { least = value; }
  void SetMax(T* value) { most = value; }
};

struct InferShapeRangeContext : TensorContext {
  static Range<Shape>* range_of(const Tensor*) { return nullptr; }
  MSOT_INPUT_GETTERS(ShapeRange, range_of)
  Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};
}  // namespace gert
