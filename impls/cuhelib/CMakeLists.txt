# The steps on the GPU, which need no HElib.
cipherbench_cuda_backend(cuhelib offloader.cu bluestein_ntt.cu convolution.cu element_wise.cu
                         lane.cu BASE cipherbench_cufft)
if(TARGET cuhelib)
  set_property(TARGET cuhelib APPEND PROPERTY INSTALL_RPATH ${CIPHERBENCH_CUFFT_PATH})
endif()
nanobind_add_module(_offloader NB_SUPPRESS_WARNINGS offloader_module.cpp)
target_link_libraries(_offloader PRIVATE cipherbench_engine ${CMAKE_DL_LIBS})
set_target_properties(_offloader PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _offloader LIBRARY DESTINATION cipherbench)

# HElib with our wrappers, where there is an installation of it.
find_package(helib QUIET)
if(NOT helib_FOUND)
  return()
endif()
include(Wrapping.cmake)
get_target_property(library helib LOCATION)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS wrappers.cpp ${library})
cuhelib_wrapping(${library} reason options objects)
if(reason)
  # The variant helib can still use this HElib. Importing the module says why cuhelib cannot.
  message(WARNING "cuhelib is not built: ${reason}")
  file(CONFIGURE OUTPUT _cuhelib.py CONTENT "raise ImportError(\"${reason}\")\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_cuhelib.py DESTINATION cipherbench)
  return()
endif()
nanobind_add_module(_cuhelib NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN cuhelib
                    module.cpp route.cpp small_loops.cpp wrappers.cpp ${objects})
target_link_libraries(_cuhelib PRIVATE cipherbench_helib cipherbench_engine ${CMAKE_DL_LIBS})
target_link_options(_cuhelib PRIVATE ${options})
set_target_properties(_cuhelib PROPERTIES INSTALL_RPATH "$ORIGIN/lib" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _cuhelib LIBRARY DESTINATION cipherbench)
