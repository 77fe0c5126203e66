# The installed tree, the CMake package in it, and the Debian package.
include(CMakePackageConfigHelpers)

# The program finds its files at these places, so they do not follow GNUInstallDirs.
set(CMAKE_INSTALL_LIBDIR lib)
set(CMAKE_INSTALL_BINDIR bin)
install(TARGETS gridfold GridFoldPlugin EXPORT GridFoldTargets LIBRARY DESTINATION lib)
set(libraries GridFoldRuntime GridFoldKeepIr GridFoldAudit GridFoldRecorder)
install(TARGETS ${libraries} LIBRARY DESTINATION lib)

# bin/ and lib/ hold the build that was installed last. Each build also has a tree of its own, which
# no build for another compiler overwrites, and bin/gridfold runs the one that matches a compiler.
# `cmake --install BUILD --component side-by-side --prefix DIR` adds only that tree to DIR, which
# may be another build directory.
if(GRIDFOLD_CLANG)
  execute_process(COMMAND ${GRIDFOLD_CLANG} --version OUTPUT_VARIABLE version)
  string(REGEX MATCHALL "[^\n]*(clang version|Build config:)[^\n]*" version "${version}")
  string(MD5 hash "${version}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(own lib/gridfold/${PROJECT_VERSION}-llvm-${LLVM_PACKAGE_VERSION}-${hash})
  install(FILES ${PROJECT_BINARY_DIR}/lib/GridFold.compiler DESTINATION lib)
  install(TARGETS gridfold GridFoldPlugin ${libraries}
    RUNTIME DESTINATION ${own}/bin COMPONENT side-by-side
    LIBRARY DESTINATION ${own}/lib COMPONENT side-by-side)
  install(DIRECTORY share/gridfold DESTINATION ${own}/share COMPONENT side-by-side)
  install(FILES ${PROJECT_BINARY_DIR}/lib/GridFold.compiler DESTINATION ${own}/lib
    COMPONENT side-by-side)
endif()

install(TARGETS GridFold GridFoldSettings EXPORT GridFoldTargets)
foreach(name IN LISTS GRIDFOLD_LIBRARY_FOLDERS)
  install(TARGETS gridfold-${name} EXPORT GridFoldTargets ARCHIVE DESTINATION lib/gridfold)
endforeach()

# The public headers, which docs/architecture.md lists, and all that they include.
set(pending gridfold/Passes/Pipeline.h gridfold/Passes/Optimize.h gridfold/Analysis/ModuleFacts.h)
set(headers)
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST headers)
    list(APPEND headers ${header})
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES include/${header} DESTINATION include/${folder})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/${header})
    file(STRINGS include/${header} lines REGEX "^#include \"gridfold/")
    string(REGEX MATCHALL "gridfold/[^\"]+" included "${lines}")
    list(APPEND pending ${included})
  endif()
endwhile()

install(EXPORT GridFoldTargets NAMESPACE GridFold:: DESTINATION lib/cmake/GridFold)
configure_package_config_file(cmake/GridFoldConfig.cmake.in package/GridFoldConfig.cmake
  INSTALL_DESTINATION lib/cmake/GridFold)
write_basic_package_version_file(package/GridFoldConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/GridFold)
install(FILES cmake/GridFoldEnable.cmake DESTINATION lib/cmake/GridFold)

install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/gridfold)
install(FILES LICENSE DESTINATION share/doc/gridfold RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/gridfold)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME gridfold)
set(CPACK_PACKAGE_CONTACT "The gridfold project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "launch-aware optimiser for AMD GPU kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A compiler launcher and LLVM plugin that specialises HIP kernels for their launches.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
# dpkg-shlibdeps adds the shared libraries, except LLVM's, which it reaches through a link.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "clang-${LLVM_VERSION_MAJOR}, clang-tools-${LLVM_VERSION_MAJOR}, lld-${LLVM_VERSION_MAJOR}, \
libllvm${LLVM_VERSION_MAJOR} (>= 1:${LLVM_PACKAGE_VERSION})")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libamdhip64-dev, rocm-device-libs")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm-${LLVM_VERSION_MAJOR}-dev")
include(CPack)
