// Opens the CUDA library, or its emulated twin, for a Python module.
#pragma once

#include <dlfcn.h>

#include "offloader.hpp"

namespace cipherbench::cuhelib {

/// Throws Unavailable if the library does not load, or cannot serve this ring on this machine.
inline std::unique_ptr<Offloader> load_offloader(const std::string& library, const HostRing& ring,
                                                 const Settings& settings) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* make = handle != nullptr ? dlsym(handle, "cipherbench_make_offloader") : nullptr;
  if (make == nullptr) throw Unavailable(dlerror());
  return std::unique_ptr<Offloader>(reinterpret_cast<OffloaderFactory>(make)(ring, settings));
}

}  // namespace cipherbench::cuhelib
