# A plug-in's variant, whose folder is the build context. PARENT is an image of the stage `cpu-sdk`
# or `gpu-sdk` in the Dockerfile beside this, or of the plug-in's own Dockerfile on top of that.

ARG PARENT=cipherbench-cpu-sdk

FROM ${PARENT}
USER 0
ARG NAME
ENV CIPHERBENCH_VARIANT_PATH=/opt/plugins
COPY [".", "/opt/plugins/${NAME}/"]
RUN python -m cipherbench.measure.containers.seal "${NAME}" /opt/variant \
 && chmod -R a+rX /opt/plugins /opt/variant
LABEL cipherbench.library=/opt/variant/backend.so
USER 10001
ENTRYPOINT ["/opt/variant/program"]
