/// \file
/// What holds for a whole module of AMDGPU IR, and for the functions in it as the linker sees them.
#pragma once

#include "gridfold/AMDGPU/AbiLayout.h"
#include "gridfold/AMDGPU/Processor.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

namespace gridfold {

/// The name under which remarks appear, as in `-Rpass=gridfold`.
inline constexpr const char *RemarkPass = "gridfold";

bool isDeviceModule(const llvm::Module &M);
bool isKernel(const llvm::Function &F);
/// A kernel or a shader: a function that the hardware starts.
bool isEntry(const llvm::Function &F);
/// Graphics conventions have no `amdgpu-no-*` inputs.
bool isGraphics(const llvm::Function &F);

inline constexpr llvm::StringLiteral OpenCLTwinPrefix = "__clang_ocl_kern_imp_";
/// The plain function that holds an OpenCL kernel's body, so that other kernels can call it.
inline bool isOpenCLTwin(const llvm::Function &F) {
  return F.getName().starts_with(OpenCLTwinPrefix);
}

/// Whether an atomic operation or a fence with this scope concerns other blocks.
bool reachesOtherBlocks(const llvm::LLVMContext &Context, llvm::SyncScope::ID Scope);

/// The kernels that \p M defines.
llvm::SmallVector<llvm::Function *> kernelsOf(llvm::Module &M);

/// Such as "gfx90a:xnack+", from its first kernel, or failing that any function; else empty.
std::string targetOf(const llvm::Module &M);
/// In that form, as code objects spell it. \p IsOn gives nothing for a feature that may be either.
std::string targetId(llvm::StringRef Cpu,
                     llvm::function_ref<std::optional<bool>(llvm::StringRef)> IsOn);
/// Without features; empty if neither it nor its module names one.
std::string cpuOf(const llvm::Function &F);

/// Whether more code can be linked with the module. Neither value closes the world for indirect
/// calls: a pointer of unknown origin may always point outside.
enum class LinkScope : uint8_t {
  Open,
  /// The module becomes a code object by itself, so nothing can replace or name its functions.
  WholeProgram,
};

class DeviceModule {
public:
  explicit DeviceModule(const llvm::Module &M, LinkScope Scope = LinkScope::Open);

  const llvm::Module &ir() const { return M; }
  /// The code object version, which decides what the back end reads.
  AbiVersion version() const { return Version; }
  /// The layouts whose contents we know, which needs the HSA runtime as well.
  AbiLayout layout() const;
  bool isOpenMP() const { return IsOpenMP; }
  Processor processor(const llvm::Function &F) const;

  /// True if a call of \p F certainly runs the body that we see.
  bool hasExactBody(const llvm::Function &F) const;
  /// True if code outside the module can refer to \p F by name.
  bool isVisibleOutside(const llvm::Function &F) const;

private:
  const llvm::Module &M;
  LinkScope Scope;
  AbiVersion Version;
  bool IsOpenMP;
  /// By the two attributes that name it.
  mutable llvm::DenseMap<std::pair<void *, void *>, Processor> Processors;
};

} // namespace gridfold
