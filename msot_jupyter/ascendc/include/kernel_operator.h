// Ascend C for Atlas A2 and A3, written from its documentation. Most calls are declared in Python.
#pragma once

#include <assert.h>
#include <stdio.h>

MSOT_BEGIN
#include "msot/parameters.h"
#include "msot/tensors.h"
#include "msot/registers.h"
#include "msot/queues.h"
MSOT_END

#if __has_include("msot/library_types.h")
#include "msot/library_types.h"
#endif

MSOT_BEGIN
#include "msot/generated_calls.h"
#include "msot/utilities.h"
MSOT_END

#if __has_include("msot/kernel_tiling.h")
#include "msot/kernel_tiling.h"
#endif
#if __has_include("msot/library.h")
#include "msot/library.h"
#endif
