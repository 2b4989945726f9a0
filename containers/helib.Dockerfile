# Our adapters, linked with your installation of HElib, which is the build context.
# OBJECTS and PARENT are images of stages in the Dockerfile beside this. The first is `cpu-objects`,
# and the second is `cpu`, or `offloader` for cuhelib.

ARG OBJECTS=cipherbench-cpu-objects
ARG PARENT=cipherbench-cpu

FROM ${OBJECTS} AS binding
RUN apt-get update \
 && apt-get install -y --no-install-recommends libgmp-dev libntl-dev \
 && rm -rf /var/lib/apt/lists/*
# HElib's CMake files name its libraries by their absolute paths, so it goes where it was installed.
ARG PREFIX=/opt/helib
COPY [".", "${PREFIX}/"]
RUN mkdir /new /libraries \
 && CMAKE_PREFIX_PATH="${PREFIX}" CIPHERBENCH_CUDA_ARCHS=none sh /opt/install.sh \
 && ldd /out/all/cipherbench/_helib*.so \
  | sed -nE 's/^\s*lib(helib|ntl|gmp|gf2x|hexl).* => (.*) \(0x.*/\2/p' \
  | xargs -d '\n' cp -t /libraries

FROM ${PARENT} AS added
USER 0
COPY --from=binding /libraries /usr/local/lib
COPY --from=binding /out/all/cipherbench/_helib*.so /out/all/cipherbench/_cuhelib* /opt/cipherbench/cipherbench/
RUN chmod a+r /usr/local/lib/* && ldconfig
USER 10001
RUN python -c 'import cipherbench.helib'

FROM added AS helib
ENTRYPOINT ["python", "/opt/cipherbench/cipherbench/share/impls/helib/helib_program.py"]

FROM added AS cuhelib
RUN python -c 'import cipherbench.cuhelib'
ENTRYPOINT ["python", "/opt/cipherbench/cipherbench/share/impls/cuhelib/cuhelib_program.py"]
