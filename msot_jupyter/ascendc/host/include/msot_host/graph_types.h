// The graph engine's status codes, dtypes, formats and shapes.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph_numbers.h"
#include "secure_c.h"

namespace ge {
using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;

#define MSOT_ENUMERATOR(name, number, ...) name = number,
enum DataType { MSOT_DATA_TYPES(MSOT_ENUMERATOR) };
enum Format { MSOT_FORMATS(MSOT_ENUMERATOR) };

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text) {}
  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }

 private:
  std::string text_;
};

class Operator;  // Only graph building, which never runs here, is given one.

// A dtype of less than a byte gives 1000 plus its bits.
inline int GetSizeByDataType(DataType type) {
#define MSOT_SIZE_CASE(name, number, bits) case name: return bits == 0 ? -1 : bits < 8 ? 1000 + bits : bits / 8;
  switch (type) { MSOT_DATA_TYPES(MSOT_SIZE_CASE) }
  return -1;
}
inline int64_t GetSizeInBytes(int64_t count, DataType type) {
  int size = GetSizeByDataType(type);
  return size > 1000 ? (count * (size - 1000) + 7) / 8 : count * size;
}
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

#define MSOT_NAME_CASE(name, ...) case name: return #name;
struct TypeUtils {
  static bool GetDataTypeLength(DataType type, uint32_t& length) {
    length = GetSizeByDataType(type);
    return GetSizeByDataType(type) > 0;
  }
  static std::string DataTypeToSerialString(DataType type) {
    switch (type) { MSOT_DATA_TYPES(MSOT_NAME_CASE) }
    return "UNDEFINED";
  }
  static std::string FormatToSerialString(Format format) {
    switch (format) { MSOT_FORMATS(MSOT_NAME_CASE) }
    return "RESERVED";
  }
  static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
  static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

class Shape {
 public:
  Shape() = default;
  Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
  graphStatus SetDim(size_t index, int64_t size) { return index < dims_.size() ? (dims_[index] = size, 0) : GRAPH_FAILED; }
  std::vector<int64_t> GetDims() const { return dims_; }
  int64_t GetShapeSize() const {
    int64_t size = !dims_.empty();
    for (int64_t dim : dims_) size *= dim;
    return size;
  }

 private:
  std::vector<int64_t> dims_;
};
}  // namespace ge

namespace gert {
class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();
  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) { for (int64_t dim : dims) AppendDim(dim); }
  size_t GetDimNum() const { return count_; }
  void SetDimNum(size_t count) { count_ = count; }
  int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalidDimValue; }
  void SetDim(size_t index, int64_t size) { if (index < kMaxDimNum) dims_[index] = size; }
  Shape& AppendDim(int64_t size) { return SetDim(count_++, size), *this; }
  const int64_t& operator[](size_t index) const { return dims_[index]; }
  int64_t& operator[](size_t index) { return dims_[index]; }
  bool IsScalar() const { return count_ == 0; }
  void SetScalar() { count_ = 0; }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t index = 0; index < count_; index++) size *= dims_[index];
    return size;
  }
  bool operator==(const Shape& other) const { return count_ == other.count_ && std::equal(dims_, dims_ + count_, other.dims_); }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t count_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {}
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  const Shape& GetShape() const { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_, storage_;
};
}  // namespace gert
