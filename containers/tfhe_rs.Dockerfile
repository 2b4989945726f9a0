# TFHE-rs from crates.io, compiled for the processor that builds the image. CONDA and PARENT are
# images of the stages `conda` and `runtime` in the Dockerfile beside this.

ARG CONDA=cipherbench-conda
ARG PARENT=cipherbench-runtime

# Debian's Rust is older than TFHE-rs takes.
FROM ${CONDA} AS wheel
RUN apt-get update \
 && apt-get install -y --no-install-recommends gcc libc6-dev \
 && rm -rf /var/lib/apt/lists/* \
 && /opt/conda/bin/python /opt/conda/conda.py /opt/rust "rust=1.95"
ENV PATH=${PATH}:/opt/rust/bin CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc
COPY impls/tfhe_rs/*.toml impls/tfhe_rs/*.lock impls/tfhe_rs/*.rs /src/impls/tfhe_rs/
COPY impls/tfhe_rs/src /src/impls/tfhe_rs/src
RUN /opt/conda/bin/pip wheel --no-deps --wheel-dir /out /src/impls/tfhe_rs

FROM ${PARENT} AS tfhe_rs
COPY --from=wheel /out /opt/wheels
COPY impls/tfhe_rs /opt/variant
COPY src/cipherbench_kit/__init__.py /opt/variant/cipherbench_kit.py
RUN pip install --no-index /opt/wheels/*.whl && chmod -R a+rX /opt/variant
USER 10001
ENTRYPOINT ["python", "/opt/variant/tfhe_program.py"]
