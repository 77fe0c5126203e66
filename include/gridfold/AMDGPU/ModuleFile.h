/// \file
/// Reading and writing files of AMDGPU IR.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gridfold {

/// LLVM's parser recurses on brackets, so text that nests deeper than this is refused.
inline constexpr unsigned MaxTextNesting = 512;

/// Reads text or bitcode that verifies and is for an AMD GPU. \p Cpu, unless empty, is given to
/// every function that names no processor.
llvm::Expected<std::unique_ptr<llvm::Module>>
readDeviceModule(llvm::StringRef Path, llvm::StringRef Cpu, llvm::LLVMContext &Context);

llvm::Expected<std::unique_ptr<llvm::Module>>
parseDeviceModule(std::unique_ptr<llvm::MemoryBuffer> File, llvm::StringRef Cpu,
                  llvm::LLVMContext &Context);

/// Text or bitcode for any target. It is not verified.
llvm::Expected<std::unique_ptr<llvm::Module>> parseModule(std::unique_ptr<llvm::MemoryBuffer> File,
                                                          llvm::LLVMContext &Context);

llvm::Expected<std::unique_ptr<llvm::Module>> readModule(llvm::StringRef Path,
                                                         llvm::LLVMContext &Context);

/// Text if \p Path ends in ".ll", else bitcode.
llvm::Error writeModule(const llvm::Module &M, llvm::StringRef Path, bool ForceText = false);

/// The verifier's complaint about \p M, if it has one.
llvm::Error verify(const llvm::Module &M);

} // namespace gridfold
