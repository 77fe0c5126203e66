# Finds the LLVM to build for, and asks it what its headers do not tell.

set(oldest 19)
if(NOT LLVM_DIR AND DEFINED ENV{LLVM_DIR})
  set(LLVM_DIR "$ENV{LLVM_DIR}" CACHE PATH "The folder that holds LLVMConfig.cmake" FORCE)
endif()
# CMake itself would look elsewhere without a word.
if(LLVM_DIR AND NOT EXISTS "${LLVM_DIR}/LLVMConfig.cmake")
  message(FATAL_ERROR "LLVM_DIR is ${LLVM_DIR}, which has no LLVMConfig.cmake. Install that LLVM's "
    "development package, or let `scripts/build --for COMPILER` find the folder.")
endif()
find_package(LLVM CONFIG REQUIRED
  HINTS /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19 /opt/rocm/llvm)
set(this "LLVM ${LLVM_PACKAGE_VERSION} in ${LLVM_DIR}")
if(LLVM_VERSION_MAJOR LESS oldest)
  message(FATAL_ERROR "${this} is too old: gridfold needs LLVM ${oldest} or later.")
endif()
if(NOT AMDGPU IN_LIST LLVM_TARGETS_TO_BUILD)
  message(FATAL_ERROR "${this} was built without the AMDGPU back end.")
endif()
message(STATUS "Building for ${this}")
include(${CMAKE_CURRENT_LIST_DIR}/GridFoldStaticLLVM.cmake)

# Attributes come and go, and change their form. LLVM's own inference shows those that it reads.
set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/probe.ll)
file(WRITE ${probe} [[
  define internal void @f() { ret void }
  define amdgpu_kernel void @k() "uniform-work-group-size"="true" {
    call void @f()
    ret void
  }]])
execute_process(
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
    -passes=amdgpu-attributor -S ${probe}
  OUTPUT_VARIABLE output ERROR_VARIABLE errors RESULT_VARIABLE status)
if(NOT output MATCHES "attributes #0 = {([^}]*amdgpu-no-[^}]*)}")
  message(FATAL_ERROR "${LLVM_TOOLS_BINARY_DIR}/opt, of ${this}, does not work: ${status} ${errors}")
endif()
string(REGEX MATCHALL "attributes #[^}]*" groups "${output}")
list(JOIN groups " " GRIDFOLD_INFERRED_ATTRIBUTES)
string(REGEX REPLACE "attributes #[0-9]+ = {" "" GRIDFOLD_INFERRED_ATTRIBUTES "${GRIDFOLD_INFERRED_ATTRIBUTES}")

# An older SPIR-V back end drops a kernel's launch bound without a word.
file(WRITE ${probe} "define spir_kernel void @k() !max_work_group_size !{i32 7, i32 1, i32 1} { ret void }")
execute_process(
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang -cc1 -triple spirv64-amd-amdhsa -S -disable-llvm-passes
    ${probe} -o -
  OUTPUT_VARIABLE output ERROR_QUIET)
string(REGEX MATCH "MaxWorkgroupSize" GRIDFOLD_WRITES_SPIRV "${output}")

# A linker wrapper that cannot pass options to the device's compiler does that work itself.
execute_process(COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang-linker-wrapper --help-hidden
  OUTPUT_VARIABLE output ERROR_QUIET)
string(REGEX MATCH "--device-compiler" GRIDFOLD_WRAPPER_DELEGATES "${output}")
