# shellcheck shell=bash
# Shared by the scripts: moves to the project's root and installs Debian packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# install_packages NAME...: installs those that are missing, and says so.
install_packages() {
  local package missing=() sudo=()
  if ! command -v dpkg-query > /dev/null; then
    echo "This is not Debian; assuming that the equivalents of these are installed: $*" >&2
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
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null
}

install_hip_packages() {
  install_packages libamdhip64-dev rocm-device-libs librocprim-dev librocrand-dev python3
}

preset=${GRIDFOLD_PRESET:-default}
export tree=build
if [[ $preset != default ]]; then
  tree=build/$preset-tree
  # LLVM's library is not instrumented, so it does not unpoison what its inline allocators poison,
  # and compilers free nothing when they exit.
  export ASAN_OPTIONS=allow_user_poisoning=0:detect_leaks=0:alloc_dealloc_mismatch=0
  LD_LIBRARY_PATH=$(dirname "$(clang-22 -print-file-name=libclang_rt.asan-x86_64.so)")
  export LD_LIBRARY_PATH
fi
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

# install_program NAME: for what Debian 12 lacks. conda-forge's package has the program's name.
PATH=$PATH:$PWD/build/programs
install_program() {
  command -v "$1" > /dev/null && return
  if ! command -v micromamba > /dev/null; then
    echo "$1 is not on PATH, and there is no micromamba to install it from conda-forge." >&2
    return 1
  fi
  echo "Installing $1 from conda-forge into build/conda" >&2
  micromamba create -q -y -p "$PWD/build/conda/$1" -c conda-forge "$1" >&2 || return
  mkdir -p build/programs
  ln -sf "../conda/$1/bin/$1" build/programs/
}
