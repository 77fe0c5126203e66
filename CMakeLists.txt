cmake_minimum_required(VERSION 3.22)
project(GridFold VERSION 0.2.0 LANGUAGES C CXX)

option(GRIDFOLD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GRIDFOLD_WERROR "Treat warnings in gridfold's own source as errors" OFF)

option(GRIDFOLD_FUZZERS "Build the fuzzers; the `fuzz` preset has the flags that they need" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The empty expression keeps a generator from adding a directory for each configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin$<0:>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib$<0:>)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/ChooseLLVM.cmake)
include(cmake/Components.cmake)
# For utils/toolchain.py.
file(WRITE ${PROJECT_BINARY_DIR}/llvm-tools "${LLVM_TOOLS_BINARY_DIR}")

add_subdirectory(lib)
add_subdirectory(tools)

include(cmake/GridFoldEnable.cmake)
set_property(GLOBAL PROPERTY GRIDFOLD_PROGRAM ${PROJECT_BINARY_DIR}/bin/gridfold)
# Ninja compiles a target's sources without waiting for a program that it depends on, but it does
# wait for a custom target.
add_custom_target(GridFoldReady DEPENDS gridfold)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
if(GRIDFOLD_FUZZERS)
  add_subdirectory(fuzz)
endif()
if(GRIDFOLD_TESTS)
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
