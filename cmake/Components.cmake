# Shared compile settings, and the function that declares one folder of lib/ as a library.

add_library(GridFoldSettings INTERFACE)
target_compile_features(GridFoldSettings INTERFACE cxx_std_20)
target_include_directories(GridFoldSettings INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# CMake refuses to export a path in the build tree, where conda's LLVM is, so the package adds them.
target_include_directories(GridFoldSettings SYSTEM INTERFACE "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
target_compile_definitions(GridFoldSettings INTERFACE GRIDFOLD_VERSION="${PROJECT_VERSION}")
# LLVM's choices for the C++ library decide the layout of its types.
string(REGEX MATCHALL "_GLIBCXX_[^ ]+" library_choices "${LLVM_DEFINITIONS}")
target_compile_definitions(GridFoldSettings INTERFACE ${library_choices})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(GridFoldSettings INTERFACE -fno-rtti)
endif()

# Every target reuses one precompiled header of LLVM's, which takes most of a file's compile time.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(GridFoldPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(GridFoldPrecompiled PRIVATE GridFoldSettings)
target_precompile_headers(GridFoldPrecompiled PRIVATE
  <llvm/Passes/PassBuilder.h> <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/IntrinsicsAMDGPU.h> <llvm/IR/PatternMatch.h> <llvm/Support/FormatVariadic.h>
  <llvm/Support/JSON.h>)
# Without a time stamp in it, ccache can reuse what was compiled against the header.
target_compile_options(GridFoldPrecompiled PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

function(gridfold_use_precompiled_header target)
  target_link_libraries(${target} PRIVATE GridFoldSettings)
  target_precompile_headers(${target} REUSE_FROM GridFoldPrecompiled)
  # Executables would get -fPIE, which does not match the header's -fPIC.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
endfunction()

# For product code. Debian's LLVM does not trap on an unchecked llvm::Error, so the compiler must.
function(gridfold_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror=unused-result
    $<$<BOOL:${GRIDFOLD_WERROR}>:-Werror>)
endfunction()

# gridfold_component(NAME USES OTHER...) builds lib/NAME as gridfold-NAME. It does not link
# LLVM: the plugin must take that from the program that loads it.
function(gridfold_component name)
  cmake_parse_arguments(ARG "" "" USES ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/${name}/*.cpp)
  add_library(gridfold-${name} STATIC ${sources})
  list(TRANSFORM ARG_USES PREPEND gridfold-)
  target_link_libraries(gridfold-${name} PUBLIC GridFoldSettings ${ARG_USES})
  gridfold_use_precompiled_header(gridfold-${name})
  gridfold_enable_warnings(gridfold-${name})
endfunction()

# Makes Page.inc, a string literal of STEM.html with STEM.css and STEM.js in it.
function(gridfold_embed_page target stem)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${stem}.html ${stem}.css ${stem}.js)
  file(READ ${stem}.css PAGE_CSS)
  file(READ ${stem}.js PAGE_JS)
  file(READ ${stem}.html page)
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT Page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
