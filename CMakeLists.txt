cmake_minimum_required(VERSION 3.26)
project(cipherbench LANGUAGES CXX)

set(CIPHERBENCH_CUDA_ARCHS "none" CACHE STRING "none, or compute capabilities such as 80;90")
option(CIPHERBENCH_EMULATOR "Also build the CUDA variants for the CPU emulator, as the tests need" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wall$<SEMICOLON>-Wextra>)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

include(cmake/Cuda.cmake)
include(cmake/Variants.cmake)

add_subdirectory(impls/engine)
file(GLOB lists CONFIGURE_DEPENDS impls/*/CMakeLists.txt impls/shared/*/CMakeLists.txt)
list(FILTER lists EXCLUDE REGEX "/engine/CMakeLists.txt$")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(cmake/Package.cmake)
