# The stand-in for the HIP runtime shares its structures with the programs that it serves, so it is
# built only where HIP's headers are.
find_path(GRIDFOLD_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include)
if(NOT GRIDFOLD_HIP_INCLUDE_DIR)
  message(WARNING "HIP's headers were not found, so `gridfold verify` will not work.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(GridFoldRuntime SHARED ${sources})
target_include_directories(GridFoldRuntime SYSTEM PRIVATE ${GRIDFOLD_HIP_INCLUDE_DIR})
target_link_libraries(GridFoldRuntime PRIVATE gridfold-Emulator LLVM)
target_link_options(GridFoldRuntime PRIVATE LINKER:--exclude-libs,ALL)
gridfold_use_precompiled_header(GridFoldRuntime)
gridfold_enable_warnings(GridFoldRuntime)
add_dependencies(gridfold GridFoldRuntime)
