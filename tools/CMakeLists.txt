# The plugin takes LLVM from the program that loads it, and exports only its entry point.
add_library(GridFoldPlugin MODULE plugin/Plugin.cpp)
set_target_properties(GridFoldPlugin PROPERTIES PREFIX "" OUTPUT_NAME GridFold)
target_link_libraries(GridFoldPlugin PRIVATE gridfold-Passes)
target_link_options(GridFoldPlugin PRIVATE LINKER:--exclude-libs,ALL)
gridfold_use_precompiled_header(GridFoldPlugin)
gridfold_enable_warnings(GridFoldPlugin)

# A plugin serves one build of clang, and `gridfold` knows that build by what it says here.
find_program(GRIDFOLD_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH
  DOC "The clang that belongs to the LLVM in LLVM_DIR")
if(GRIDFOLD_CLANG)
  add_custom_command(TARGET GridFoldPlugin POST_BUILD VERBATIM
    COMMAND ${GRIDFOLD_CLANG} --version > ${PROJECT_BINARY_DIR}/lib/GridFold.compiler)
else()
  message(WARNING "There is no clang in ${LLVM_TOOLS_BINARY_DIR}, so `gridfold cc` will serve no "
    "compiler. Name it with -DGRIDFOLD_CLANG.")
endif()

find_package(CLI11 CONFIG REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS gridfold/*.cpp)
add_executable(gridfold ${sources})
target_include_directories(gridfold PRIVATE . gridfold)
target_link_libraries(gridfold PRIVATE gridfold-Driver gridfold-Emulator CLI11::CLI11 LLVM)
gridfold_use_precompiled_header(gridfold)
gridfold_enable_warnings(gridfold)
add_dependencies(gridfold GridFoldPlugin)
add_executable(GridFold::gridfold ALIAS gridfold)
add_library(GridFold::GridFoldPlugin ALIAS GridFoldPlugin)

set(share ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions)
foreach(file debian.cfg debian12.cfg debian12.h)
  configure_file(${PROJECT_SOURCE_DIR}/share/gridfold/${file} ${share}/gridfold/${file} COPYONLY)
endforeach()
add_custom_command(TARGET gridfold POST_BUILD VERBATIM
  COMMAND gridfold --manual-page > ${share}/man/man1/gridfold.1
  COMMAND gridfold --completion > ${share}/bash-completion/completions/gridfold)

add_subdirectory(hip-stand-in)
add_subdirectory(launch-recorder)
