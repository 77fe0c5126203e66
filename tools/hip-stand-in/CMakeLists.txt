file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(GridFoldRuntime SHARED ${sources})
target_link_libraries(GridFoldRuntime PRIVATE gridfold-Emulator LLVM)
# One entry point calls another, and the recorder must not see that as a second launch.
target_link_options(GridFoldRuntime PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)

add_library(GridFoldKeepIr MODULE plugin/KeepIr.cpp)
set_target_properties(GridFoldKeepIr PROPERTIES PREFIX "")
foreach(target GridFoldRuntime GridFoldKeepIr)
  gridfold_use_precompiled_header(${target})
  gridfold_enable_warnings(${target})
  add_dependencies(gridfold ${target})
endforeach()
