# Where LLVM has no shared library, the target `LLVM` stands for its static ones. Programs link it.
# The plugin never does.
if(NOT TARGET LLVM)
  llvm_map_components_to_libnames(_gridfold_libraries ${LLVM_TARGETS_TO_BUILD}
    AsmParser BitReader BitWriter DebugInfoDWARF IRReader Linker Object OrcJIT Passes)
  add_library(LLVM INTERFACE IMPORTED GLOBAL)
  target_link_libraries(LLVM INTERFACE ${_gridfold_libraries})
  # gridfold refers to it weakly, which takes nothing from an archive.
  target_link_options(LLVM INTERFACE LINKER:--undefined=LLVMInitializeAMDGPUDisassembler)
endif()
