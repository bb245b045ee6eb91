// Just enough declarations for g++ to check a generated plug-in.
#pragma once

namespace ge { class Operator; }
namespace domi {
using Status = unsigned;
constexpr Status SUCCESS = 0;
enum Framework { TENSORFLOW, ONNX };
using Parser = Status(const ge::Operator&, ge::Operator&);
Parser AutoMappingByOpFn;
struct Registration {
    explicit Registration(const char*);
    Registration& FrameworkType(Framework);
    Registration& OriginOpType(const char*);
    Registration& ParseParamsByOperatorFn(Parser*);
};
}
#define REGISTER_CUSTOM_OP(name) [[maybe_unused]] static Registration registration = Registration(name)
