# shellcheck shell=bash
# Shared by the scripts: moves to the project's root, and installs packages.
set -euo pipefail
export started_in=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."

has() { command -v "$1" > /dev/null; }

fail() {
  echo "$0: $*" >&2
  exit 2
}

# install_packages NAME...: installs those that are missing, and says so.
install_packages() {
  local package missing=() sudo=()
  if ! has dpkg-query; then
    echo "There is no apt here; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq && "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null
}

# A ROCm installation has its own, which the distribution's would hide.
has_rocm() { [[ -d ${ROCM_PATH:-/opt/rocm}/include/hip ]]; }
install_hip_packages() { has_rocm || install_packages libamdhip64-dev rocm-device-libs; }
install_hip_libraries() {
  install_hip_packages
  has_rocm || install_packages librocprim-dev librocrand-dev
}

preset=${GRIDFOLD_PRESET:-default}
export tree=build
if [[ $preset != default ]]; then
  tree=build/$preset-tree
  # LLVM's library is not instrumented, so it does not unpoison what its inline allocators poison,
  # and compilers free nothing when they exit.
  export ASAN_OPTIONS=allow_user_poisoning=0:detect_leaks=0:alloc_dealloc_mismatch=0
fi
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

# install_from_conda NAME PACKAGE...: makes the environment build/conda/NAME, unless it is there.
install_from_conda() {
  local manager folder=$PWD/build/conda/$1
  [[ ! -e $folder/complete ]] || return 0
  for manager in micromamba mamba conda ""; do has "$manager" && break; done
  if [[ -z $manager ]]; then
    echo "There is no micromamba, mamba or conda to install from conda-forge: ${*:2}" >&2
    return 1
  fi
  echo "Installing from conda-forge into build/conda/$1: ${*:2}" >&2
  "$manager" create -q -y -p "$folder" --override-channels -c conda-forge "${@:2}" >&2 &&
    touch "$folder/complete"
}

# install_program NAME: for what Debian 12 lacks. conda-forge's package has the program's name.
PATH=$PATH:$PWD/build/programs
install_program() {
  has "$1" && return
  install_from_conda "$1" "$1" || return
  mkdir -p build/programs
  ln -sf "../conda/$1/bin/$1" build/programs/
}
