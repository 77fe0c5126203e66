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
/// The word for x and y.
llvm::Value *packSizes(llvm::IRBuilderBase &B, const std::array<llvm::Value *, 3> &Sizes);

inline constexpr llvm::StringLiteral PlainLaunch = "hipLaunchKernel";

/// What a launch asks of its kernel, besides its operands.
enum class LaunchKind : uint8_t {
  Ordinary,
  /// All of its blocks must be resident at once.
  Cooperative,
  /// It becomes a node of a graph.
  Node,
  /// It has attributes, such as a cluster size, that may change what the kernel sees.
  Unknown,
};

/// The calls that launch a registered kernel, or add it to a graph.
llvm::SmallVector<llvm::CallBase *> launchCalls(llvm::Module &M);
/// Null if the call passes its handle in a structure.
llvm::Use *handleOperand(llvm::CallBase &Launch);
bool usesPerThreadStream(const llvm::CallBase &Launch);
bool mayBeCooperative(const llvm::CallBase &Launch);

/// hipLaunchKernel's.
llvm::FunctionType *plainLaunchType(llvm::LLVMContext &Context);

/// One of the launchCalls, as if it were a call of hipLaunchKernel.
class LaunchCall {
public:
  /// Loads what the call passes in a structure. The runtime allows that to be null, and then only
  /// \p IsExecuted keeps the loads safe.
  LaunchCall(llvm::CallBase &Call, bool IsExecuted);

  /// Makes the call pass these in place of its own. The program's structures are not written.
  void redirect(llvm::Value *NewHandle, llvm::Value *NewArguments);
  /// The same for its sizes, unless it adds a node.
  void resize(llvm::Value *NewGridXY, llvm::Value *NewBlockXY, llvm::Value *NewBlockZ);

  /// By LaunchOperand.
  llvm::SmallVector<llvm::Value *, 9> Operands;
  /// A LaunchKind.
  llvm::Value *Kind;

private:
  llvm::CallBase &Call;
  llvm::Value *Structure = nullptr;
};

llvm::SmallVector<llvm::CallBase *> callsOf(llvm::Function *F);

/// Puts the device code \p Binary in the place of the empty file that clang was given to embed.
llvm::Error embedBinary(llvm::Module &M, llvm::StringRef Binary);

/// Where the offload entries are, from LLVM 20 on and before it.
inline constexpr std::array<llvm::StringLiteral, 2> EntrySections{"llvm_offload_entries",
                                                                  "hip_offloading_entries"};

struct Registration {
  /// The kernel's symbol in the code object.
  llvm::StringRef DeviceName;
  /// A call of __hipRegisterFunction, or with the new driver and -fgpu-rdc, an offload entry.
  llvm::User *Where;
};
/// By handle: the global whose address stands for the kernel.
using Registrations = llvm::MapVector<llvm::GlobalVariable *, Registration>;
Registrations registeredKernels(llvm::Module &M);

/// Registers \p Handle as \p DeviceName, in the same way and the same module as \p Like.
void registerLike(const Registration &Like, llvm::GlobalVariable &Handle,
                  llvm::StringRef DeviceName);
/// Replaces each run of calls that register kernels with a loop, which compiles much faster.
/// registeredKernels no longer finds them.
void rollRegistrations(llvm::Module &M);

/// Loads the field with this number.
using RowReader = llvm::function_ref<llvm::Value *(unsigned)>;
/// Ends \p B's block with a loop over a table of \p Rows, which are one or more structures of one
/// type, and goes on after it.
void forEachRow(llvm::IRBuilderBase &B, llvm::ArrayRef<llvm::Constant *> Rows,
                llvm::function_ref<void(RowReader)> EmitBody);

} // namespace gridfold
