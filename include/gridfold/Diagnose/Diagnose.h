/// \file
/// Turns the analyses' reasons into notes for people.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"

#include "gridfold/Diagnose/Notes.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gridfold {

using FunctionFilter = llvm::function_ref<bool(const llvm::Function &)>;

/// Where \p F is defined.
Frame frameOf(const llvm::Function &F);

/// For each function that \p Wanted accepts: what it needs, and what is and is not known about
/// its launches.
ModuleNotes explainModule(const DeviceModule &M, FunctionFilter Wanted);

/// Adds to each kernel in \p Notes why it has scratch, why its stack has no fixed size, and which
/// of its atomics are loops. The back end may yet prove a note wrong; see Report::addFigureNotes.
void addMemoryNotes(const DeviceModule &M, ModuleNotes &Notes);
inline constexpr llvm::StringLiteral ScratchTopic = "scratch";
inline constexpr llvm::StringLiteral AtomicTopic = "atomic";
inline constexpr llvm::StringLiteral MovedToLds = "moved-to-lds";

/// Emits what explainModule says of each kernel as remarks, if any are asked for.
void remarkOnKernels(const DeviceModule &M);

/// The findings that need no back end. Every kernel is listed, and any other function that has one.
ModuleNotes checkModule(const DeviceModule &M);

} // namespace gridfold
