/// \file
/// What the linker in which the plugin runs will do with its module. LLVM tells a pass none of it.
#pragma once

namespace gridfold {

/// Whether it cuts the module into parts before it generates code, as clang 22 has lld do for HIP.
bool linkerMakesPartitions();

} // namespace gridfold
