/// \file
/// LLVM often computes a thread's x and y as one vector, which hides both from every rule about
/// indices. The GPU has no such instructions, so nothing is lost by taking them apart.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gridfold {

void splitIndexVectors(llvm::Function &F);

} // namespace gridfold
