// LITE for your own kernels. docs/lite-encryption.md is the manual.
#pragma once

#include "lite/memory.cuh"
#include "lite/stream.cuh"
