# Built only if the user names an installation of HEonGPU.
include(../shared/peer/Peer.cmake)
cipherbench_peer_folder(CIPHERBENCH_HEONGPU_PREFIX prefix)
if(NOT prefix OR NOT CIPHERBENCH_HAS_CUDA)
  return()
endif()
list(PREPEND CMAKE_PREFIX_PATH ${prefix})
unset(HEonGPU_DIR CACHE)
find_package(CUDAToolkit REQUIRED)
find_package(HEonGPU 1.1 REQUIRED CONFIG PATHS ${prefix} NO_DEFAULT_PATH)
get_target_property(binary HEonGPU::heongpu LOCATION)
get_target_property(type HEonGPU::heongpu IMPORTED_CONFIGURATIONS)

cipherbench_peer_module(heongpu adapter.cu BINARY ${binary} VERSION "HEonGPU ${HEonGPU_VERSION}"
                        TYPE "${type}")
target_link_libraries(_heongpu PRIVATE HEonGPU::heongpu cipherbench_peer)
# HEonGPU is a static library of device code that has not been linked yet.
set_target_properties(_heongpu PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
