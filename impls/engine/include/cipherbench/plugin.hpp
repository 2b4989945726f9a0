// How a variant's shared library hands its Backend to the engine.
#pragma once

#include "cipherbench/backend.hpp"

namespace cipherbench {

/// Raised whenever Backend, or a type that it passes, changes layout.
constexpr int kPluginVersion = 7;

/// The options of the variant's manifest, with defaults filled in, and the thread count.
struct Settings {
  int threads = 1;
  std::map<std::string, std::string> options;

  /// Throws std::invalid_argument if the option is missing.
  const std::string& text(const std::string& name) const;
  bool flag(const std::string& name) const { return text(name) == "true"; }
};

using BackendFactory = Backend* (*)(const Ring&, const Recipe&, const Settings&);

/// Throws Unavailable if the library does not load or was built for another plugin version.
std::shared_ptr<Backend> load_backend(const std::string& library, const Ring& ring,
                                      const Recipe& recipe, const Settings& settings);

}  // namespace cipherbench

/// Exports what `make` returns for (Ring, Recipe, Settings): a Backend from `new`.
#define CIPHERBENCH_EXPORT_FACTORY(make)                                                      \
  extern "C" [[gnu::visibility("default")]] int cipherbench_plugin_version() {                \
    return ::cipherbench::kPluginVersion;                                                     \
  }                                                                                           \
  extern "C" [[gnu::visibility("default")]] ::cipherbench::Backend* cipherbench_make_backend( \
      const ::cipherbench::Ring& ring, const ::cipherbench::Recipe& recipe,                   \
      const ::cipherbench::Settings& settings) {                                              \
    return make(ring, recipe, settings);                                                      \
  }

/// Exports a Backend that is constructed from (Ring, Recipe, Settings).
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments follow the type.
#define CIPHERBENCH_EXPORT_BACKEND(Type) CIPHERBENCH_EXPORT_FACTORY(new Type)
