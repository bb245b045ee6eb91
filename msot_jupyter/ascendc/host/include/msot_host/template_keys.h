// Tiling templates. The host encodes a kernel's template arguments as a key, and notes them for the kernel's build,
// in which the declarations are empty.
#pragma once
#include "graph_numbers.h"

#define MSOT_C_CONSTANT(name, number, ...) constexpr int C_##name = number;
MSOT_DATA_TYPES(MSOT_C_CONSTANT)
MSOT_FORMATS(MSOT_C_CONSTANT)

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

#ifdef MSOT_PROJECT_KERNEL
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#else
#include <cstdint>
#include <string>
#include <vector>

namespace msot_host {
struct TemplateParameter {
  const char *name, *kind;
  int bits;
  std::vector<int64_t> values;
};
using TemplateParameters = std::vector<TemplateParameter>;

inline std::string listed(const std::vector<int64_t>& values) {
  std::string text;
  for (int64_t value : values) text += (text.empty() ? "" : ",") + std::to_string(value);
  return "[" + text + "]";
}
inline std::string listed(const TemplateParameters& parameters) {
  std::string text;
  for (auto& one : parameters)
    text += std::string(text.empty() ? "[\"" : ",[\"") + one.name + "\",\"" + one.kind + "\"," + std::to_string(one.bits) + "," + listed(one.values) + "]";
  return "[" + text + "]";
}
template <class... Values>
uint64_t template_key(const TemplateParameters& declared, const std::vector<TemplateParameters>& selected, Values... values) {
  std::string text = "[" + listed(std::vector<int64_t>{int64_t(values)...}) + "," + listed(declared);
  for (auto& selection : selected) text += "," + listed(selection);
  return msot::ask("template_key", (text + "]").c_str());
}
template <class... Values> TemplateParameter parameter(const char* name, const char* kind, int bits, Values... values) {
  return {name, kind, bits, {int64_t(values)...}};
}
}  // namespace msot_host

// These stand for any dtype or format that the input or output may have.
#define ASCENDC_TPL_INPUT(index) (-1)
#define ASCENDC_TPL_OUTPUT(index) (-1)

#define ASCENDC_TPL_DTYPE_DECL(name, ...) msot_host::parameter(#name, "number", 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) msot_host::parameter(#name, "type", 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) msot_host::parameter(#name, "number", 1, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) msot_host::parameter(#name, "ranges", bits, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) ASCENDC_TPL_UINT_DECL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) msot_host::parameter(#name, "kernel_type", 8, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(type) msot_host::parameter("", "kernel_type", 0, type)
#define ASCENDC_TPL_TILING_STRUCT_SEL(name, ...) msot_host::parameter(#name, "struct", 0)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) msot_host::parameter("", "deterministic", 0)

#define ASCENDC_TPL_ARGS_DECL(Operator, ...) static const msot_host::TemplateParameters msot_declared{__VA_ARGS__}
#define ASCENDC_TPL_ARGS_SEL(...) msot_host::TemplateParameters{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) static const std::vector<msot_host::TemplateParameters> msot_selected{__VA_ARGS__}
#define GET_TPL_TILING_KEY(...) msot_host::template_key(msot_declared, msot_selected, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
#endif
