/// \file
/// What a function may need from the runtime and the hardware. These facts flow from callee to
/// caller.
#pragma once

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>

namespace gridfold {

/// One for each `amdgpu-no-*` attribute. The x, y and z of an id are consecutive.
enum class Input : uint8_t {
  WorkItemIdX,
  WorkItemIdY,
  WorkItemIdZ,
  WorkGroupIdX,
  WorkGroupIdY,
  WorkGroupIdZ,
  ClusterIdX,
  ClusterIdY,
  ClusterIdZ,
  DispatchPtr,
  DispatchId,
  LdsKernelId,
  ImplicitArgPtr,
  QueuePtr,
  HostcallPtr,
  MultigridSyncArg,
  HeapPtr,
  DefaultQueue,
  CompletionAction,
  FlatScratchInit,
  WholeWaveMode,
};
inline constexpr unsigned NumInputs = static_cast<unsigned>(Input::WholeWaveMode) + 1;

inline auto allInputs() {
  return llvm::enum_seq_inclusive(Input::WorkItemIdX, Input::WholeWaveMode,
                                  llvm::force_iteration_on_noniterable_enum);
}

/// The attribute that gives an input up is this and the input's name.
inline constexpr llvm::StringLiteral UnusedPrefix = "amdgpu-no-";

/// Such as "hostcall-ptr": the attribute's name without its prefix.
llvm::StringRef inputName(Input I);
std::optional<Input> inputNamed(llvm::StringRef Name);

class InputSet {
public:
  constexpr InputSet() = default;
  constexpr InputSet(std::initializer_list<Input> Inputs) {
    for (Input I : Inputs)
      Bits |= 1U << static_cast<unsigned>(I);
  }
  static constexpr InputSet bottom() { return {}; }
  static constexpr InputSet all() { return fromBits((1U << NumInputs) - 1); }

  constexpr bool empty() const { return Bits == 0; }
  constexpr bool contains(Input I) const { return !meet({I}).empty(); }
  constexpr uint32_t bits() const { return Bits; }
  constexpr InputSet join(InputSet Other) const { return fromBits(Bits | Other.Bits); }
  constexpr InputSet meet(InputSet Other) const { return fromBits(Bits & Other.Bits); }
  constexpr InputSet without(InputSet Other) const { return fromBits(Bits & ~Other.Bits); }
  constexpr void add(InputSet Other) { Bits |= Other.Bits; }
  bool operator==(const InputSet &) const = default;

private:
  static constexpr InputSet fromBits(uint32_t Bits) {
    InputSet Set;
    Set.Bits = Bits;
    return Set;
  }
  uint32_t Bits = 0;
};

/// What a function and its callees need. Code that we can see needs things for certain, and no
/// attribute can deny that. Code that we cannot see only might, so a promise rules it out.
struct Needs {
  InputSet Certain;
  InputSet Possible;
  /// Accumulation registers that visible code names.
  uint16_t Agprs = 0;
  /// Unseen code might use any number of them.
  bool AnyAgprs = false;

  static constexpr Needs bottom() { return {}; }
  static constexpr Needs unknown() { return {{}, InputSet::all(), 0, true}; }
  static constexpr Needs certain(InputSet Inputs) { return {Inputs, {}, 0, false}; }
  static constexpr Needs possible(InputSet Inputs) { return {{}, Inputs, 0, false}; }

  constexpr InputSet inputs() const { return Certain.join(Possible); }
  constexpr Needs join(const Needs &Other) const {
    return {Certain.join(Other.Certain), Possible.join(Other.Possible),
            std::max(Agprs, Other.Agprs), AnyAgprs || Other.AnyAgprs};
  }
  bool operator==(const Needs &) const = default;
};

/// What the attributes of a function or a call site promise about its needs.
struct NeedPromises {
  InputSet Unused;
  std::optional<uint16_t> Agprs;

  /// \p N, with the promises believed wherever nothing visible contradicts them.
  constexpr Needs limit(Needs N) const {
    N.Possible = N.Possible.without(Unused);
    if (Agprs) {
      N.Agprs = std::max(N.Agprs, *Agprs);
      N.AnyAgprs = false;
    }
    return N;
  }
};

} // namespace gridfold
