/// \file
/// Reads kernels' figures from AMDGPU code objects and from the files that embed them.
#pragma once

#include "gridfold/AMDGPU/KernelFigures.h"
#include "gridfold/Launch/Launch.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace gridfold {

/// The kernels of one code object, relocatable or linked, of version 4 or later. Occupancy is
/// for each kernel's largest block.
llvm::Expected<std::vector<KernelFigures>> readCodeObject(llvm::MemoryBufferRef Object);
/// The same for bytes that cannot be damaged, since this process made or holds them. It starts no
/// process.
llvm::Expected<std::vector<KernelFigures>> readOwnCodeObject(llvm::MemoryBufferRef Object,
                                                             bool CountsInstructions = true);

/// True if \p Bytes start as one of the files that forEachCodeObject takes.
bool isContainer(llvm::StringRef Bytes);

/// Calls \p Visit for each code object in \p File: a code object, an offload bundle (compressed or
/// not), or a host object, library, archive or executable that embeds such bundles. A part may also
/// be bitcode or SPIR-V. It is an error if there is none.
llvm::Error forEachCodeObject(llvm::MemoryBufferRef File,
                              llvm::function_ref<llvm::Error(llvm::MemoryBufferRef)> Visit);

/// The kernels of every code object in the file. Errors name the file.
llvm::Expected<std::vector<KernelFigures>> readKernels(llvm::StringRef Path);

/// \p K, with its occupancy worked out for blocks of \p BlockSize work-items.
KernelFigures atBlockSize(KernelFigures K, uint64_t BlockSize);

struct KernelArgument {
  /// The metadata's name for it, such as "by_value" or "hidden_block_count_x".
  std::string Kind;
  size_t Offset, Size;
};
/// By kernel, all that one code object lists.
llvm::Expected<llvm::StringMap<std::vector<KernelArgument>>>
readArguments(llvm::MemoryBufferRef Object);

/// By kernel, the place and the bytes of each argument that is passed by value in one word. Those
/// of the other such arguments follow, as fields of up to 4 bytes.
using ScalarArguments = llvm::StringMap<std::vector<ArgumentFact>>;

/// Where kernels of one name differ, only what they have in common is listed.
llvm::Expected<ScalarArguments> readScalarArguments(llvm::StringRef Path);

} // namespace gridfold
