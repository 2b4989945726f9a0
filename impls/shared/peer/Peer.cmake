# Sets `out` to the folder that an environment variable names. A build remembers the last value, so
# that building again from another shell keeps the adapter.
function(cipherbench_peer_folder variable out)
  if(DEFINED ENV{${variable}})
    set(${variable} "$ENV{${variable}}" CACHE STRING "Where the user has this library" FORCE)
  endif()
  set(${out} "${${variable}}" PARENT_SCOPE)
endfunction()

# Builds the module cipherbench._NAME, which adapts a GPU library that the user has built.
# BINARY is that library's file. VERSION, TYPE, COMPILER and FLAGS say how it was built, as far as
# its build tells. Records hold them, with a digest of the file.
function(cipherbench_peer_module name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BINARY;VERSION;TYPE;COMPILER;FLAGS" "")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arg_BINARY})
  file(SHA256 ${arg_BINARY} digest)
  string(SUBSTRING ${digest} 0 12 digest)
  if(NOT arg_COMPILER)
    file(STRINGS ${arg_BINARY} arg_COMPILER REGEX "^GCC: " LIMIT_COUNT 1)
  endif()
  # Without a build type, CMake compiles host code without optimisation.
  string(TOUPPER "${arg_TYPE}" type)
  if(type MATCHES "REL")
    set(type Release)
  else()
    set(type Debug)
  endif()
  file(CONFIGURE OUTPUT peer_build.hpp @ONLY CONTENT [[
constexpr auto kPeerVersion = R"(@arg_VERSION@, whose file has the digest @digest@)";
constexpr auto kPeerBuildType = "@type@";
constexpr auto kPeerCompiler = R"(@arg_COMPILER@)";
constexpr auto kPeerFlags = R"(@arg_FLAGS@)";
]])

  nanobind_add_module(_${name} NOMINSIZE NB_SUPPRESS_WARNINGS ${source})
  target_include_directories(_${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(_${name} PRIVATE cipherbench_peer)
  # The libraries are in C++17, and share the static members of their headers with their callers.
  set_target_properties(_${name} PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17
                        CXX_VISIBILITY_PRESET default INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _${name} LIBRARY DESTINATION cipherbench)
endfunction()
