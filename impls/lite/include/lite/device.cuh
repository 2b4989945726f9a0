// LITE for your own kernels. docs/lite-encryption.md is the manual.
#pragma once

#include "lite/access.cuh"
#include "lite/memory.cuh"
#include "lite/stream.cuh"
