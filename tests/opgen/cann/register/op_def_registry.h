// Just enough declarations for g++ to check a generated host file. String defaults are printed, to compare.
#pragma once
#include <cstdint>
#include <cstdio>
#include <vector>

namespace ge {
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;
enum DataType {
    DT_FLOAT, DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_BOOL, DT_INT2, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8,
    DT_UINT16, DT_UINT32, DT_UINT64, DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16, DT_COMPLEX32,
    DT_COMPLEX64, DT_COMPLEX128, DT_STRING, DT_RESOURCE, DT_VARIANT, DT_UNDEFINED
};
enum Format { FORMAT_ND, FORMAT_NCHW, FORMAT_NHWC, FORMAT_NC1HWC0, FORMAT_FRACTAL_NZ };
}

namespace gert {
struct Shape { int64_t GetShapeSize() const { return 1; } };
struct StorageShape { Shape GetStorageShape() const { return {}; } };
struct AnchorInstanceInfo {
    size_t GetInstanceNum() const { return 0; }
    size_t GetInstanceStart() const { return 0; }
};
struct Context { const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t) const { return nullptr; } };
struct TilingContext : Context {
    const StorageShape* GetInputShape(size_t) const { return nullptr; }
    const StorageShape* GetOutputShape(size_t) const { return nullptr; }
    template <typename T> T* GetTilingData() { return nullptr; }
    size_t* GetWorkspaceSizes(size_t) { return nullptr; }
    ge::graphStatus SetBlockDim(uint32_t) { return 0; }
};
struct InferShapeContext : Context {
    const Shape* GetRequiredInputShape(size_t) const { return nullptr; }
    const Shape* GetOptionalInputShape(size_t) const { return nullptr; }
    const Shape* GetDynamicInputShape(size_t, size_t) const { return nullptr; }
    Shape* GetOutputShape(size_t) { return nullptr; }
};
struct InferDataTypeContext : Context {
    ge::DataType GetRequiredInputDataType(size_t) const { return {}; }
    ge::DataType GetDynamicInputDataType(size_t, size_t) const { return {}; }
    ge::graphStatus SetOutputDataType(size_t, ge::DataType) { return 0; }
};
}

namespace ops {
enum Option { REQUIRED, OPTIONAL, DYNAMIC };
struct OpParamDef {
    OpParamDef ParamType(Option) { return {}; }
    OpParamDef DataType(std::vector<ge::DataType>) { return {}; }
    OpParamDef Format(std::vector<ge::Format>) { return {}; }
    OpParamDef UnknownShapeFormat(std::vector<ge::Format>) { return {}; }
};
struct OpAttrDef {
    OpAttrDef AttrType(Option) { return {}; }
    void Int(int64_t = 0) {}
    void Float(float = 0) {}
    void Bool(bool = false) {}
    void String(const char* text = "") { std::fputs(text, stdout); }
    void ListInt(std::vector<int64_t> = {}) {}
    void ListFloat(std::vector<float> = {}) {}
    void ListBool(std::vector<bool> = {}) {}
    void ListListInt(std::vector<std::vector<int64_t>> = {}) {}
};
struct OpAICoreDef {
    void SetTiling(ge::graphStatus (*)(gert::TilingContext*)) {}
    void AddConfig(const char*) {}
};
struct OpDef {
    explicit OpDef(const char*) {}
    OpParamDef Input(const char*) { return {}; }
    OpParamDef Output(const char*) { return {}; }
    OpAttrDef Attr(const char*) { return {}; }
    OpAICoreDef AICore() { return {}; }
    void SetInferShape(ge::graphStatus (*)(gert::InferShapeContext*)) {}
    void SetInferDataType(ge::graphStatus (*)(gert::InferDataTypeContext*)) {}
};
}
#define OP_ADD(type) static type registered_##type(#type)
