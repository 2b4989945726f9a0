# Built only if the user names a build folder of Cheddar, which has no rules to install itself.
include(../shared/peer/Peer.cmake)
cipherbench_peer_folder(CIPHERBENCH_CHEDDAR_BUILD folder)
if(NOT folder)
  return()
endif()
if(NOT EXISTS ${folder}/libcheddar.so)
  message(FATAL_ERROR "CIPHERBENCH_CHEDDAR_BUILD = ${folder}: must be the folder of libcheddar.so")
endif()
load_cache(${folder} READ_WITH_PREFIX theirs_ CMAKE_BUILD_TYPE CMAKE_CUDA_COMPILER
           CMAKE_HOME_DIRECTORY ENABLE_EXTENSION)
if(NOT theirs_ENABLE_EXTENSION)
  message(FATAL_ERROR "CIPHERBENCH_CHEDDAR_BUILD = ${folder}: must be built with ENABLE_EXTENSION")
endif()

# Sets `out` to the words with which Cheddar compiled one of its sources.
function(cheddar_command source out)
  file(READ ${folder}/compile_commands.json commands)
  string(REGEX MATCH "\"command\": (\"[^\n]*/${source}[^\n]*\")," _ "${commands}")
  string(JSON command GET "[${CMAKE_MATCH_1}]" 0)
  separate_arguments(words UNIX_COMMAND "${command}")
  set(${out} ${words} PARENT_SCOPE)
endfunction()

cheddar_command(core/NTT.cu flags)
list(FILTER flags INCLUDE REGEX "^-(O|G|-generate-code)")
list(REMOVE_DUPLICATES flags)
list(JOIN flags " " flags)
execute_process(COMMAND ${theirs_CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc)
string(REGEX MATCH "V([0-9.]+)" _ "${nvcc}")
set(nvcc "nvcc ${CMAKE_MATCH_1}")
execute_process(COMMAND git -C ${theirs_CMAKE_HOME_DIRECTORY} describe --always --dirty
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(STRIP "Cheddar ${commit}" version)

cipherbench_peer_module(cheddar adapter.cpp BINARY ${folder}/libcheddar.so VERSION "${version}"
                        TYPE "${theirs_CMAKE_BUILD_TYPE}" COMPILER "${nvcc}" FLAGS "${flags}")
target_link_libraries(_cheddar PRIVATE ${folder}/libcheddar.so cipherbench_peer)

# The adapter must see the RMM, Thrust and CUDA headers that Cheddar saw, and so needs no nvcc.
cheddar_command(core/Context.cpp words)
string(REPLACE "-isystem;" "-I" words "${words}")
foreach(word IN LISTS words)
  if(word MATCHES "^-I(.+)")
    target_include_directories(_cheddar SYSTEM PRIVATE ${CMAKE_MATCH_1})
  elseif(word MATCHES "^-D")
    target_compile_definitions(_cheddar PRIVATE ${word})
  endif()
endforeach()
