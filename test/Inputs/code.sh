#!/bin/sh
# Disassembles the gfx90a code in a host object: code.sh OBJECT [OPTIONS OF llvm-objdump]
set -e
object=$1
shift
llvm-objcopy -O binary -j .hip_fatbin "$object" "$object.bundle"
clang-offload-bundler -unbundle -type=o -targets=hipv4-amdgcn-amd-amdhsa--gfx90a \
  -input="$object.bundle" -output="$object.co"
exec llvm-objdump -d "$@" "$object.co"
