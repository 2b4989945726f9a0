# The images of the built-in variants, and one of the whole workflow; see docs/containers.md.
#
# A variant's image is the stage of its name, or else `cpu` or `gpu` with its library. Its entry
# point answers the process protocol. Docker's legacy builder runs every stage above its target, so
# the cheap ones come first.

ARG BASE_IMAGE=debian:bookworm-20250520-slim@sha256:90522eeb7e5923ee2b871c639059537b30521272f10ca86fdbbbb2b75a8c40cd
# CUDA's major version, and the oldest driver that it runs on.
ARG CUDA=13
ARG CUDA_DRIVER=580


# ---- What all share

FROM ${BASE_IMAGE} AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore \
    PIP_PROGRESS_BAR=off DEBIAN_FRONTEND=noninteractive LANG=C.UTF-8
LABEL cipherbench=""
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates libdw1 libgomp1 python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home cipherbench

FROM base AS runtime
ENV PATH=/opt/cipherbench/bin:/opt/venv/bin:${PATH}
COPY requirements/run.txt /opt/requirements/
RUN python3 -m venv /opt/venv \
 && pip install --requirement /opt/requirements/run.txt \
 && echo /opt/cipherbench > "$(echo /opt/venv/lib/python3*)/site-packages/cipherbench.pth"

FROM runtime AS toolchain
COPY requirements/base.txt /opt/requirements/
RUN apt-get update \
 && apt-get install -y --no-install-recommends g++ make python3-dev \
 && rm -rf /var/lib/apt/lists/* \
 && pip install --requirement /opt/requirements/base.txt

# The compilers see only their own files, so that no other edit makes them run again.
FROM base AS sorted
COPY . /all
RUN mkdir /cpp /cuda && cd /all \
 && find impls -name '*.[ch]pp' -o -name '*.h' -o -name CMakeLists.txt -o -name '*.cmake' \
  | xargs cp --parents -t /cpp \
 && cp -r CMakeLists.txt LICENSE cmake pyproject.toml /cpp \
 && cp -r --parents requirements src/build_backend.py src/cipherbench_toolchain /cpp \
 && find impls -name '*.cu' -o -name '*.cuh' | xargs cp --parents -t /cuda


# ---- The one CPU build

FROM toolchain AS cpu-objects
WORKDIR /src
COPY containers/install.sh /opt/
COPY --from=sorted /cpp /new
RUN CIPHERBENCH_CUDA_ARCHS=none sh /opt/install.sh && rm -r /out

FROM cpu-objects AS cpu-package
COPY . /new
RUN CIPHERBENCH_CUDA_ARCHS=none sh /opt/install.sh

# What a plug-in for the CPU is compiled in.
FROM toolchain AS cpu-sdk
COPY --from=cpu-package /out/all /opt/cipherbench

FROM runtime AS cpu
COPY --from=cpu-package /out/core /opt/cipherbench
ARG CPU_LIBRARY=cpu
COPY --from=cpu-package /out/all/cipherbench/lib/lib${CPU_LIBRARY}.so /opt/cipherbench/cipherbench/lib/
LABEL cipherbench.library=/opt/cipherbench/cipherbench/lib/lib${CPU_LIBRARY}.so
USER 10001
ENTRYPOINT ["python", "-P", "-m", "cipherbench.measure.worker"]


# ---- GME's simulator, which is a part of the package

FROM runtime AS gme
COPY --from=cpu-package /out/core /opt/cipherbench
USER 10001
ENTRYPOINT ["python", "-P", "/opt/cipherbench/cipherbench/share/impls/gme/gme_program.py"]


# ---- SEAL, whose wheel is among the package's requirements

FROM runtime AS seal
COPY impls/seal/*.py src/cipherbench_kit/__init__.py /opt/variant/
RUN mv /opt/variant/__init__.py /opt/variant/cipherbench_kit.py && chmod -R a+rX /opt/variant
USER 10001
ENTRYPOINT ["python", "/opt/variant/seal_program.py"]


# ---- OpenFHE, whose wheel imports only in Python 3.10

FROM base AS conda
COPY requirements/rattler.txt src/cipherbench_toolchain/conda.py /opt/conda/
RUN python3 -m venv /opt/conda && /opt/conda/bin/pip install --requirement /opt/conda/rattler.txt

# The legacy builder passes through here on its way to a GPU image, which must not fail with it.
FROM conda AS openfhe-python
ARG WITH_OPENFHE=yes
RUN mkdir /opt/openfhe && { test "$WITH_OPENFHE" = no || { \
    /opt/conda/bin/python /opt/conda/conda.py /opt/openfhe python=3.10 pip \
 && /opt/openfhe/bin/python -m pip install numpy==2.2.6 openfhe==1.6.1.0.22.4 \
 && /opt/openfhe/bin/python -c 'import openfhe'; }; }

FROM base AS openfhe
COPY --from=openfhe-python /opt/openfhe /opt/openfhe
COPY impls/openfhe/*.py src/cipherbench_kit/__init__.py /opt/variant/
RUN mv /opt/variant/__init__.py /opt/variant/cipherbench_kit.py && chmod -R a+rX /opt/variant
USER 10001
ENTRYPOINT ["/opt/openfhe/bin/python", "/opt/variant/adapter.py"]


# ---- The one CUDA build

# conda-forge has Nsight Systems' command line as a part of Nsight Compute. Each CUDA has the Nsight
# that its oldest driver runs.
FROM conda AS nsight
ARG CUDA
RUN version=$(test "$CUDA" = 12 && echo 2025.2.1.3 || echo 2025.3.1.4) \
 && /opt/conda/bin/python /opt/conda/conda.py /opt/ncu --no-deps "nsight-compute=$version" \
 && cd /opt/ncu/nsight-compute-* && mkdir /opt/nsight && mv LICENSE host sections target /opt/nsight \
 && cd /opt/nsight/host && rm -rf linux-desktop-*/libQt6* linux-desktop-*/Plugins target-*/libcupti.so.1[01].* \
 && rm -rf /opt/ncu

FROM runtime AS cufft
ARG CUDA
COPY requirements/cufft${CUDA}.txt /opt/requirements/
RUN pip install --target /opt/wheels --requirement /opt/requirements/cufft${CUDA}.txt \
 && mkdir /opt/cufft && mv /opt/wheels/nvidia/*/lib/*.so* /opt/cufft

# The build chooses its compiler as on any machine, and finds this download.
FROM toolchain AS cuda-toolchain
ARG CUDA
ARG CUDA_DRIVER
ENV CIPHERBENCH_TOOLKITS=/opt/toolkits CIPHERBENCH_CUDA_DRIVER=${CUDA_DRIVER}
COPY requirements/cuda.txt requirements/rattler.txt /opt/chooser/requirements/
COPY src/cipherbench_toolchain /opt/chooser/cipherbench_toolchain
RUN cd /opt/chooser && python -m cipherbench_toolchain download "$CUDA" && chmod -R a+rX /opt/toolkits

FROM cuda-toolchain AS cuda-objects
WORKDIR /src
COPY containers/install.sh /opt/
COPY --from=cpu-objects /src /src
COPY --from=cpu-objects /build /build
COPY --from=sorted /cuda /new
ARG CUDA_ARCHS=90
ENV CIPHERBENCH_CUDA_ARCHS=${CUDA_ARCHS} CIPHERBENCH_CUDA_REQUIRED=1
RUN sh /opt/install.sh && rm -r /out

FROM cuda-objects AS cuda-package
COPY . /new
RUN sh /opt/install.sh

FROM runtime AS cuda-runtime
ENV PATH=${PATH}:/opt/nsight/host/target-linux-x64:/opt/nsight/target/linux-desktop-glibc_2_11_3-x64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=nsight /opt/nsight /opt/nsight

FROM cuda-runtime AS gpu
COPY --from=cuda-package /out/core /opt/cipherbench
ARG GPU_LIBRARY=tuned
COPY --from=cuda-package /out/all/cipherbench/lib/lib${GPU_LIBRARY}.so /opt/cipherbench/cipherbench/lib/
LABEL cipherbench.library=/opt/cipherbench/cipherbench/lib/lib${GPU_LIBRARY}.so
USER 10001
ENTRYPOINT ["python", "-P", "-m", "cipherbench.measure.worker"]

FROM cuda-runtime AS with-cufft
COPY --from=cufft /opt/cufft /usr/local/cuda/lib64
COPY --from=cuda-package /out/core /opt/cipherbench

# helib.Dockerfile adds your HElib to this, which gives cuhelib.
FROM with-cufft AS offloader
COPY --from=cuda-package /out/all/cipherbench/lib/libcuhelib.so /opt/cipherbench/cipherbench/lib/

FROM with-cufft AS boostcom
COPY --from=cuda-package /out/all/cipherbench/lib/libboostcom.so /opt/cipherbench/cipherbench/lib/
LABEL cipherbench.library=/opt/cipherbench/cipherbench/lib/libboostcom.so
USER 10001
ENTRYPOINT ["python", "-P", "-m", "cipherbench.measure.worker"]

# What a plug-in for the GPU is compiled in.
FROM cuda-toolchain AS gpu-sdk
ENV PATH=${PATH}:/opt/nsight/host/target-linux-x64:/opt/nsight/target/linux-desktop-glibc_2_11_3-x64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=nsight /opt/nsight /opt/nsight
COPY --from=cufft /opt/cufft /usr/local/cuda/lib64
COPY --from=cuda-package /out/all /opt/cipherbench


# ---- The harness, Snakemake and the variants together

FROM gpu-sdk AS workflow
COPY --from=openfhe-python /opt/openfhe /opt/openfhe
ARG COMMIT=unknown
RUN sed -i "s/\"commit\": \"unknown\"/\"commit\": \"${COMMIT}\"/" /opt/cipherbench/cipherbench/lib/build.json \
 && ln -s cipherbench/cipherbench/share /opt/workflow \
 && install -d -o 10001 /work
# It may run as any user, who then has no entry in /etc/passwd and no home.
ENV CIPHERBENCH_OPENFHE_PYTHON=/opt/openfhe/bin/python HOME=/tmp USER=cipherbench
USER 10001
WORKDIR /work
CMD ["cipherbench", "reproduce"]
