# A folder may include only itself, what it USES, and what those use.
gridfold_component(Compat)
gridfold_component(Support USES Compat)
gridfold_component(Launch USES Support)
gridfold_component(AMDGPU USES Launch)
gridfold_component(Analysis USES AMDGPU)
gridfold_component(Transform USES Analysis)
gridfold_component(HIPHost USES Launch)
gridfold_component(Variants USES Transform HIPHost)
gridfold_component(Spirv USES AMDGPU)
gridfold_component(Diagnose USES Analysis)
gridfold_component(Passes USES Variants Diagnose)
gridfold_component(Report USES Variants Diagnose)
gridfold_component(Driver USES Passes Spirv Report)
gridfold_component(Emulator USES AMDGPU)

set_property(SOURCE Compat/BackEnd.cpp PROPERTY COMPILE_DEFINITIONS
  "GRIDFOLD_INFERRED_ATTRIBUTES=R\"(${GRIDFOLD_INFERRED_ATTRIBUTES})\"")
set_property(SOURCE Compat/BackEnd.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  GRIDFOLD_WRITES_SPIRV=$<BOOL:${GRIDFOLD_WRITES_SPIRV}>
  GRIDFOLD_WRAPPER_DELEGATES=$<BOOL:${GRIDFOLD_WRAPPER_DELEGATES}>)
gridfold_embed_page(gridfold-Report Report/Page)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
target_link_libraries(gridfold-Emulator PRIVATE Boost::context)

# The C++ library: the analysis, the passes, and all that they use.
set(GRIDFOLD_LIBRARY_FOLDERS
  Compat Support Launch AMDGPU Analysis Transform HIPHost Variants Spirv Diagnose Passes PARENT_SCOPE)
add_library(GridFold INTERFACE)
add_library(GridFold::GridFold ALIAS GridFold)
target_link_libraries(GridFold INTERFACE gridfold-Passes gridfold-Spirv LLVM)
