cmake_minimum_required(VERSION 3.25)
project(client C CXX)
find_package(GridFold 0.1 REQUIRED COMPONENTS library)

add_library(code OBJECT client.cpp)
target_link_libraries(code GridFold::GridFold)
add_executable(whole)
target_link_libraries(whole code)

add_executable(parts $<TARGET_OBJECTS:code>)
foreach(part Support Model Facts Solver Target Device Binary Analysis Diagnose Transform Trial Spirv
    Host Exchange Passes Settings)
  target_link_libraries(parts GridFold::GridFold${part})
endforeach()
target_link_libraries(parts LLVM)
