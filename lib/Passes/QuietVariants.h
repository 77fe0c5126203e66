#pragma once

#include "llvm/IR/LLVMContext.h"

namespace gridfold {

/// From now on, no variant adds to the compiler's warnings and remarks, or repeats one.
void quietVariants(llvm::LLVMContext &Context);

} // namespace gridfold
