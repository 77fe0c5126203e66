# shellcheck shell=bash
# Chooses the compiler to build for, from a leading `--for COMPILER` or `--conda VERSION`, which it
# takes off the arguments. Sets `tree` to the build directory for it, and defines `build`.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

oldest=19
default=22

install_llvm() {
  install_packages "clang-$1" "clang-tools-$1" "lld-$1" "llvm-$1" "llvm-$1-dev" "llvm-$1-tools"
}

# cached TREE NAME: prints a value from CMake's cache, if there is one.
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt" 2> /dev/null || true; }

# Sets `compiler`, for a user who names none.
choose_compiler() {
  compiler=$(cached "$tree" GRIDFOLD_CLANG)
  [[ -x $compiler ]] && return
  for compiler in "clang++-$default" "${ROCM_PATH:-/opt/rocm}/llvm/bin/clang++"; do
    has "$compiler" && return
  done
  for ((major = default; major >= oldest; --major)); do
    compiler=clang++-$major
    install_llvm "$major" && has "$compiler" && return
  done
  fail "found no clang $oldest or later; name one with --for, or get one with --conda $default"
}

# Sets `clang`, `version`, `major`, `prefix` and `llvm_dir`. A wrapper such as hipcc shows the clang
# behind it only in the jobs that it lists.
find_llvm() {
  local listing release=
  if ! has "$compiler" && [[ $compiler =~ ^clang(\+\+)?-([0-9]+)$ ]]; then
    ((BASH_REMATCH[2] < oldest)) || install_llvm "${BASH_REMATCH[2]}" || true
  fi
  has "$compiler" || fail "there is no compiler '$compiler'"
  listing=$("$compiler" -### --offload-arch=gfx90a -fsyntax-only -x c++ /dev/null 2>&1) || true
  [[ $listing =~ clang\ version\ (([0-9]+)[0-9a-z.]*) ]] ||
    fail "'$compiler' is not clang, and does not run clang"
  version=${BASH_REMATCH[1]} major=${BASH_REMATCH[2]}
  ((major >= oldest)) || fail "'$compiler' is clang $version, and gridfold needs $oldest or later"
  [[ $listing =~ \"([^\"]+)\"\ \"-cc1\" ]] || fail "'$compiler' lists no job: $listing"
  clang=$(realpath "${BASH_REMATCH[1]}")
  prefix=$(dirname "$(dirname "$clang")")
  # pip's ROCm may run its compiler from one package, and has the development files in another.
  prefix=${prefix/\/_rocm_sdk_core//_rocm_sdk_devel}
  # A ROCm brings its own HIP headers, wherever it is.
  [[ $prefix != */lib/llvm || ! -d $prefix/../../include/hip ]] ||
    export ROCM_PATH=${ROCM_PATH:-${prefix%/lib/llvm}}
  [[ $prefix != "/usr/lib/llvm-$major" ]] || install_llvm "$major" || true
  for llvm_dir in "$prefix"/{lib,lib64}/cmake/llvm; do
    [[ -f $llvm_dir/LLVMConfig.cmake ]] && return
  done
  local package="the package that has LLVMConfig.cmake, such as llvm-$major-dev or llvm-devel"
  if [[ -d $prefix/conda-meta ]]; then
    package="conda-forge's llvmdev=$version"
  elif [[ $prefix == */_rocm_sdk_devel* ]]; then
    package="rocm[devel] with pip, and run 'rocm-sdk init'"
  elif [[ -d $prefix/../rocm_sysdeps ]]; then
    # TheRock, whose packages end in the release that their directory ends in.
    [[ $prefix =~ /core-([0-9.]+)/lib/llvm$ ]] && release=${BASH_REMATCH[1]}
    package="amdrocm-llvm-dev$release (for RPM, amdrocm-llvm-devel$release)"
  elif [[ $listing == *"AMD clang"* || $prefix == *rocm* ]]; then
    package="rocm-llvm-dev (for RPM, rocm-llvm-devel)"
  fi
  fail "the LLVM of '$compiler', in $prefix, has no development files; install $package"
}

options=()
case ${1:-} in
  --for)
    compiler=${2:?--for needs a compiler, such as /opt/rocm/bin/hipcc}
    [[ $compiler != */* || $compiler == /* ]] || compiler=$started_in/$compiler
    shift 2
    ;;
  --conda)
    major=${2:?--conda needs a version of LLVM, such as $default}
    shift 2
    install_from_conda "llvm-$major" {llvmdev,llvm-tools,clangxx,clang-tools,lld}="$major" \
      cmake ninja ccache cli11 libboost-devel gtest zlib zstd || fail "nothing was built"
    compiler=$PWD/build/conda/llvm-$major/bin/clang++
    ;;
  *) choose_compiler ;;
esac
find_llvm

# The first compiler gets build/ itself.
configured=$(cached "$tree" LLVM_DIR)
[[ ! -d $configured || $configured -ef $llvm_dir ]] || tree=$tree/llvm-$version

if [[ -d $prefix/conda-meta && -d $prefix/include/boost ]]; then
  PATH=$prefix/bin:$PATH
  options=(-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_PREFIX_PATH="$prefix")
else
  install_packages cmake ninja-build ccache g++ libboost-context-dev libcli11-dev libgtest-dev \
    zlib1g-dev libzstd-dev python3 ||
    fail "cannot install those; without root, use --conda $major"
  if has "clang++-$default" && has "ld.lld-$default"; then
    : # The preset names these.
  elif [[ -d $prefix/conda-meta ]]; then
    # Its clang does not see the system's libraries.
    options=(-DCMAKE_C_COMPILER=cc -DCMAKE_CXX_COMPILER=c++ -DCMAKE_{EXE,MODULE}_LINKER_FLAGS=)
  else
    options=(-DCMAKE_C_COMPILER="$clang" -DCMAKE_CXX_COMPILER="$prefix/bin/clang++")
  fi
fi
has ccache || options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=)
# Another compiler, or a later LLVM, may warn of something new.
[[ $prefix == "/usr/lib/llvm-$default" ]] || options+=(-DGRIDFOLD_WERROR=OFF)

# build [TARGET...]
build() {
  if [[ ! -f $tree/build.ninja || ! $(cached "$tree" LLVM_DIR) -ef $llvm_dir ]]; then
    rm -rf "$tree/CMakeCache.txt" "$tree/CMakeFiles"
    cmake --preset "$preset" -B "$tree" --log-level=WARNING -DLLVM_DIR="$llvm_dir" "${options[@]}"
  fi
  cmake --build "$tree" --target gridfold "$@"
  if [[ $tree == build/llvm-* ]]; then
    cmake --install "$tree" --component side-by-side --prefix build > /dev/null
    echo "Built in $tree. build/bin/gridfold now serves $compiler as well." >&2
  fi
}
