file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [=[
config.gridfold_build = r"""@PROJECT_BINARY_DIR@"""
config.llvm_tools = r"""@LLVM_TOOLS_BINARY_DIR@"""
lit_config.load_config(config, r"""@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py""")
]=] @ONLY)
