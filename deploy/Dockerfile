# One image for the three services. Its context is the repository's root.

# Debian 12.
ARG BASE_IMAGE=debian:bookworm-slim
# An image whose root is a ccache folder, to start the compiler's cache from.
ARG COMPILER_CACHE=scratch

FROM ${COMPILER_CACHE} AS compiler-cache

FROM ${BASE_IMAGE} AS base
ENV LANG=C.UTF-8
# The build and the product both need these, and they are most of what either installs.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates curl git nodejs npm python3-pip python3-venv tini >/dev/null \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
WORKDIR /usr/src/fixrunner
COPY tools/setup.sh tools/
RUN bash -euc 'source tools/setup.sh; install_product_packages; install_packaging_tools'
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache,from=compiler-cache \
    --mount=type=cache,target=/root/.npm \
    ./dev build && cpack --config build/CPackConfig.cmake -B build

FROM base
# More Debian packages for the repositories under test, such as "golang-go cargo-web".
ARG TOOLCHAINS=""
RUN --mount=from=build,source=/usr/src/fixrunner/build,target=/mnt \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        /mnt/fixrunner_*.deb ${TOOLCHAINS} >/dev/null \
    && npm install --global --cache /tmp/npm --loglevel error pnpm@9.15.9 yarn@1.22.22 \
    && rm -rf /var/lib/apt/lists/* /tmp/npm \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp fixrunner \
    && install -d -m 700 -o fixrunner -g fixrunner /data /tokens/access /tokens/executor
COPY --chmod=755 deploy/start-service.sh /usr/local/bin/start-service
COPY --chmod=755 deploy/grpc-health.sh /usr/local/bin/grpc-health
USER 10001:10001
ENV FIXRUNNER_HOME=/data
WORKDIR /data
ENTRYPOINT ["tini", "--"]
CMD ["fixrunner", "--help"]
