# The module is also a backend's library, whose backend records graphs.
nanobind_add_module(_gme NOMINSIZE NB_SUPPRESS_WARNINGS
                    labs.cpp module.cpp residency.cpp timing.cpp tracer.cpp)
target_link_libraries(_gme PRIVATE cipherbench_engine)
set_target_properties(_gme PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _gme LIBRARY DESTINATION cipherbench)
