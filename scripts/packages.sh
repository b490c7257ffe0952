# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each job needs. Kubernetes, Helm and OPA come from
# conda-forge instead: see tests/support/tools.py.

# The Dockerfile names the same libraries.
build_packages=(
  build-essential cmake pkg-config
  libmicrohttpd-dev libgnutls28-dev libssl-dev libjansson-dev libyaml-dev
  libpcre2-dev libunistring-dev libcurl4-gnutls-dev
)

run_packages=(curl jq)

test_packages=(
  ca-certificates check curl faketime file groff-base jq openssl prometheus valgrind
  python3-pytest python3-pytest-xdist python3-jsonpatch python3-jsonschema python3-yaml
  python3-cryptography
)

# For scripts/test --all: load and races, building the image, and a node to run it on.
all_packages=(
  strace wrk
  buildah mmdebstrap debian-archive-keyring qemu-user
  containerd runc containernetworking-plugins busybox-static iproute2
)

fuzz_packages=(clang libclang-rt-dev)

lint_packages=(
  ca-certificates check clang-format clang-tidy libclang-rt-dev shellcheck
  python3-flake8 python3-pytest
)
