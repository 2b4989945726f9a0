// Stands in front of glibc's header of this name, for an nvcc before 13.2.
//
// From 2.41 on, glibc declares C23's sinpi, cospi and rsqrt. CUDA's headers declare them too, but
// without noexcept, and the two clash. This hides glibc's. It has no guard, as glibc's has none.
#include_next <bits/libc-header-start.h>

#undef __GLIBC_USE_IEC_60559_FUNCS_EXT_C23
#define __GLIBC_USE_IEC_60559_FUNCS_EXT_C23 0
