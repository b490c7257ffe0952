# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the top of the checkout.

script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2
source scripts/packages.sh

# Debian's python3-* packages belong to this interpreter, whichever one is first on PATH.
# shellcheck disable=SC2034
python=${PYTHON:-/usr/bin/python3}

say() {
  printf '==> %s\n' "$*" >&2
}

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$script"
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu. If a step fails, install your system's versions of: $*"
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing${as_root[*]:+ with sudo}: ${missing[*]}"
  # One unreachable third-party source fails the update, but seldom the install.
  "${as_root[@]}" apt-get update -q >&2 || say "apt-get update failed; trying the lists at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -q \
    --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# configure PRESET: makes build/PRESET. Warnings are errors only in CI, so that a newer compiler's
# new warning does not stop someone who is trying gpugate out.
configure() {
  local strict=OFF
  [[ ${CI:-} != true ]] || strict=ON
  cmake --preset "$1" --log-level=WARNING -DGPUGATE_WERROR=$strict >/dev/null
}

# build PRESET: makes build/PRESET/gpugate.
build() {
  say "Building build/$1"
  configure "$1"
  cmake --build "build/$1" --parallel "$(getconf _NPROCESSORS_ONLN)" >&2
}

# alongside SCRIPT -- COMMAND...: runs the command, and the script with the CPU time that the
# command leaves. Shows the script's output last, and fails if either does.
alongside() (
  mkdir -p build
  log=build/$(basename "$1").log
  status=0
  set -m # a group of its own, so that it can be stopped with all that it started
  nice -n 10 "$1" </dev/null >"$log" 2>&1 &
  set +m
  job=$!
  trap 'kill -- "-$job" 2>/dev/null || true' EXIT
  "${@:3}" || status=$?
  wait "$job" || { status=$? && echo "$1 failed" >>"$log"; }
  say "The output of $1"
  cat "$log"
  exit "$status"
)
