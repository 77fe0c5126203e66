/// \file
/// The parts of a guard that ask the environment or the runtime. None of them changes what
/// hipGetLastError returns after the launch.
#pragma once

#include "gridfold/Launch/GuardKind.h"

namespace gridfold {

/// Eight MI300X in their finest partitions are this many.
inline constexpr unsigned MaxDevices = 64;

/// Calls a function of the C library or of the runtime, and declares it if need be.
llvm::CallInst *callExternal(TestBuilder &B, llvm::StringRef Name, llvm::Type *Result,
                             llvm::ArrayRef<llvm::Value *> Operands = {});

/// `bool()`: false if GRIDFOLD_VARIANTS is 0.
llvm::Function *buildIsSwitchedOn(llvm::Module &M);

/// `bool(stream)`: true if a launch on it is not captured into a graph.
llvm::Function *buildRunsNow(llvm::Module &M);
/// The stream that an entry point for per-thread default streams means.
llvm::Value *perThreadStream(llvm::IRBuilderBase &B, llvm::Value *Stream);

/// `bool(hipLaunchKernel's operands, i16 *)`: true if the kernel is no stub, and allows the block.
/// The array starts as zeros, and keeps the answer for each of \p Devices. If that is 1, all
/// devices must have the same code.
llvm::Function *buildTakesBlock(llvm::Module &M, unsigned Devices);

/// `bool(stream, i64)`: true if that many threads are enough for a wide variant on its GPU.
llvm::Function *buildFillsDevice(llvm::Module &M);

/// `bool(hipLaunchKernel's operands)`: true if the runtime has room for all of the blocks at once.
llvm::Function *buildIsResident(llvm::Module &M);

} // namespace gridfold
