# gridfold_fuzzer(NAME COMPONENT) builds NAME.cpp as fuzz-NAME.
function(gridfold_fuzzer name component)
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE gridfold-${component} LLVM)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  gridfold_use_precompiled_header(fuzz-${name})
endfunction()

gridfold_fuzzer(binary Report)
gridfold_fuzzer(facts Launch)
gridfold_fuzzer(report Report)
gridfold_fuzzer(spirv Spirv)
