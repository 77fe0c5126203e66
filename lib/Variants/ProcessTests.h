/// \file
/// The parts of a guard that ask about the running process, and not about one launch.
#pragma once

#include "gridfold/HIPHost/HipRuntime.h"
#include "gridfold/Launch/GuardKind.h"

namespace gridfold {

/// What the code in a process can do to the kernel nodes of a graph.
enum class GraphUse : uint8_t {
  Launches,
  /// It replaces whole nodes by those of another graph.
  Updates,
  /// It can read or change a node's kernel, sizes or arguments.
  Edits,
};

/// `bool()`: false if GRIDFOLD_VARIANTS is 0.
llvm::Function *buildIsSwitchedOn(llvm::Module &M);

/// `GraphUse(LaunchKind, stream)`: what can still become of a launch once the runtime has it.
llvm::Function *buildFateOf(llvm::Module &M);
/// The stream that an entry point for per-thread default streams means.
llvm::Value *perThreadStream(llvm::IRBuilderBase &B, llvm::Value *Stream);

/// A flag that start-up sets if no other loaded object defines the exported kernel of \p Handle.
llvm::GlobalVariable *buildIsOnlyDefinition(llvm::GlobalVariable &Handle);
/// A flag that start-up sets if the runtime takes this file's copy of a kernel for the original.
llvm::GlobalVariable *buildIsFirstRegistered(llvm::GlobalVariable &Handle,
                                             const Registration &Registered);

} // namespace gridfold
