#!/usr/bin/env bash
# Configures ./project in ./out, with CMake's HIP language on the stand-in runtime.
# Usage: configure.sh RUNTIME [CMAKE OPTIONS]
set -euo pipefail
mkdir -p rocm/lib/cmake/hip-lang
cat > rocm/lib/cmake/hip-lang/hip-lang-config.cmake << END
add_library(hip-lang::device INTERFACE IMPORTED)
target_link_libraries(hip-lang::device INTERFACE "$1")
target_link_options(hip-lang::device INTERFACE --hip-link)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
END
cmake -G Ninja -S project -B out --log-level=WARNING -DCMAKE_HIP_COMPILER="$(command -v clang++)" \
  -DCMAKE_HIP_COMPILER_ROCM_ROOT="$PWD/rocm" -DCMAKE_HIP_ARCHITECTURES='gfx90a;gfx1100' \
  -DCMAKE_HIP_FLAGS="-O2 -nogpuinc -nogpulib -no-hip-rt -Wno-unused-command-line-argument" "${@:2}"
