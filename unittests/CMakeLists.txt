find_package(GTest CONFIG REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(gridfold-unittests ${sources})
target_include_directories(gridfold-unittests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gridfold-unittests PRIVATE
  GridFoldPasses GridFoldReport GridFoldLauncher GridFoldExec GTest::gtest_main LLVM)
gridfold_use_precompiled_header(gridfold-unittests)
