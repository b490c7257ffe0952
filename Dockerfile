# The compiler runs on the builder's own architecture, so an arm64 image needs no emulation.
FROM --platform=$BUILDPLATFORM docker.io/library/debian:bookworm-slim AS toolchain
ARG TARGETARCH
RUN compiler=build-essential \
    && if [ "$TARGETARCH" != "$(dpkg --print-architecture)" ]; then \
         dpkg --add-architecture "$TARGETARCH"; compiler="crossbuild-essential-$TARGETARCH"; \
       fi \
    && export DEBIAN_FRONTEND=noninteractive \
    && apt-get update -q \
    && apt-get upgrade -y -q \
    && apt-get install -y -q --no-install-recommends "$compiler" cmake "pkg-config:$TARGETARCH" \
         "libmicrohttpd-dev:$TARGETARCH" "libgnutls28-dev:$TARGETARCH" "libssl-dev:$TARGETARCH" \
         "libcurl4-gnutls-dev:$TARGETARCH" \
         "libjansson-dev:$TARGETARCH" "libyaml-dev:$TARGETARCH" \
         "libpcre2-dev:$TARGETARCH" "libunistring-dev:$TARGETARCH" \
    && triplet=$(dpkg-architecture -a "$TARGETARCH" -q DEB_HOST_GNU_TYPE) \
    && printf 'set(%s)\n' "CMAKE_SYSTEM_NAME Linux" "CMAKE_SYSTEM_PROCESSOR ${triplet%%-*}" \
         "CMAKE_C_COMPILER $triplet-gcc" "PKG_CONFIG_EXECUTABLE $triplet-pkg-config" \
         >/toolchain.cmake

FROM toolchain AS build
ARG TARGETARCH
ARG WERROR=OFF
COPY . /src
RUN cmake -S /src -B /build --toolchain /toolchain.cmake -DCMAKE_BUILD_TYPE=Release \
      -DGPUGATE_WERROR="$WERROR" \
    && cmake --build /build --parallel "$(nproc)" \
    && /src/scripts/image-root /build/gpugate "$TARGETARCH" /image

FROM scratch
COPY --from=build /image/ /
LABEL org.opencontainers.image.title=gpugate \
      org.opencontainers.image.description="Kubernetes admission webhook for GPU clusters"
USER 65532:65532
EXPOSE 10250
ENTRYPOINT ["/usr/bin/gpugate"]
