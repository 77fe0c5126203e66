find_package(GTest CONFIG REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(gridfold-unittests ${sources})
target_include_directories(gridfold-unittests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gridfold-unittests PRIVATE gridfold-Driver gridfold-Emulator GTest::gtest_main LLVM)
set_source_files_properties(Spirv/RoundTripTest.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";CLANG=\"${LLVM_TOOLS_BINARY_DIR}/clang\"")
set_source_files_properties(Property/MachineCodeTest.cpp PROPERTIES COMPILE_DEFINITIONS
  "TOOLS=\"${LLVM_TOOLS_BINARY_DIR}\"")
gridfold_use_precompiled_header(gridfold-unittests)
