/// \file
/// Carries launch facts into SPIR-V, and brings SPIR-V back as AMDGPU IR that has them.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gridfold {

/// In either byte order.
bool isSpirvBinary(llvm::StringRef Bytes);

/// Turns the `amdgpu-*` launch attributes of SPIR-V-targeted IR into what SPIR-V's back end keeps.
/// A bound that is malformed or contradictory is an error.
llvm::Error encodeFacts(llvm::Module &M);

/// Gives \p To's kernels the launch attributes of their namesakes in \p From.
void copyFacts(const llvm::Module &From, llvm::Module &To);

/// Runs LLVM's back end, in a child process since it aborts on what it cannot translate.
llvm::Expected<std::string> emitSpirv(llvm::Module &M);

/// Reads SPIR-V-targeted IR, encodes its facts and writes SPIR-V.
llvm::Error exportSpirv(llvm::StringRef Input, llvm::StringRef Output);

/// Checks the binary's structure and its facts, without the translator.
llvm::Error checkSpirv(llvm::StringRef Bytes);

struct ImportOptions {
  /// If empty, the result names no processor.
  std::string Cpu = {};
  bool Wave64 = false;
  unsigned CodeObjectVersion = 6;
  /// If empty, it is looked for on PATH.
  std::string Translator = {};
  /// Bitcode files, and directories that have ROCm's device libraries.
  std::vector<std::string> Libraries = {};
};

/// The path of \p Given, or if that is empty, of a translator on PATH.
llvm::Expected<std::string> findTranslator(llvm::StringRef Given);

/// The result is not optimised. Errors name the file.
llvm::Expected<std::unique_ptr<llvm::Module>>
importSpirv(llvm::MemoryBufferRef File, const ImportOptions &Options, llvm::LLVMContext &Context);

} // namespace gridfold
