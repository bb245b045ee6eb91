// Just enough declarations for g++ to check a generated kernel.
#pragma once
#include <cstdint>

#define __global__
#define __aicore__
#define GM_ADDR uint8_t*
#define REGISTER_TILING_DEFAULT(type) using RegisteredTiling = type
#define GET_TILING_DATA(variable, address) [[maybe_unused]] auto variable = *reinterpret_cast<RegisteredTiling*>(address)
