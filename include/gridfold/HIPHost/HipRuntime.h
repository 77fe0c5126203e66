/// \file
/// How clang's host code registers and launches kernels.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace gridfold {

/// A dim3 is passed as x and y in one 64-bit word, x in its low half, and then z.
enum LaunchOperand : uint8_t {
  Handle,
  GridXY,
  GridZ,
  BlockXY,
  BlockZ,
  Arguments,
  SharedBytes,
  Stream
};

std::array<llvm::Value *, 3> unpackSizes(llvm::IRBuilderBase &B, llvm::Value *XY, llvm::Value *Z);

inline constexpr llvm::StringLiteral PlainLaunch = "hipLaunchKernel";

/// The calls of hipLaunchKernel, and of its form for per-thread default streams.
llvm::SmallVector<llvm::CallBase *> launchCalls(llvm::Module &M);
bool usesPerThreadStream(const llvm::CallBase &Launch);
llvm::SmallVector<llvm::CallBase *> callsOf(llvm::Function *F);

struct Registration {
  /// The kernel's symbol in the code object.
  llvm::StringRef DeviceName;
  /// A call of __hipRegisterFunction, or with the new driver and -fgpu-rdc, an offload entry.
  llvm::User *Where;
};
/// By handle: the global whose address stands for the kernel.
llvm::MapVector<llvm::GlobalVariable *, Registration> registeredKernels(llvm::Module &M);

/// Registers \p Handle as \p DeviceName, in the same way and the same module as \p Like.
void registerLike(const Registration &Like, llvm::GlobalVariable &Handle,
                  llvm::StringRef DeviceName);

} // namespace gridfold
