file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [=[
config.gridfold_build = r"""@PROJECT_BINARY_DIR@"""
config.cxx = r"""@CMAKE_CXX_COMPILER@"""
config.llvm_dir = r"""@LLVM_DIR@"""
config.llvm_version = "@LLVM_VERSION_MAJOR@"
lit_config.load_config(config, r"""@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py""")
]=] @ONLY)
