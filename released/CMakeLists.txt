# What release 0.1.0 installed under names that gridfold itself no longer uses. Nothing outside
# this folder may depend on it.
# It had the verdicts of `verify`, and the emulator is not installed.
add_library(GridFoldReleased STATIC ${PROJECT_SOURCE_DIR}/lib/Emulator/Verification.cpp)
target_include_directories(GridFoldReleased INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(GridFoldReleased PUBLIC gridfold-Passes gridfold-Spirv)
gridfold_use_precompiled_header(GridFoldReleased)

set(components Support Model Facts Solver Target Device Binary Analysis Diagnose Transform Trial
  Spirv Host Exchange Passes)
list(TRANSFORM components PREPEND GridFold)
foreach(component IN LISTS components)
  add_library(${component} INTERFACE)
  target_link_libraries(${component} INTERFACE GridFoldReleased)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS GridFoldReleased ${components} EXPORT GridFoldTargets ARCHIVE DESTINATION lib/gridfold)
  install(DIRECTORY include/gridfold DESTINATION include)
  install(FILES ${PROJECT_SOURCE_DIR}/include/gridfold/Emulator/Verification.h
    DESTINATION include/gridfold/Emulator)
endif()
