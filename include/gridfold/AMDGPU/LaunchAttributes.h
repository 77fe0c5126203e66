/// \file
/// The attributes and metadata that state how a function is launched.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Launch/LaunchBounds.h"

#include "llvm/ADT/SmallVector.h"

namespace gridfold {

namespace attr {
inline constexpr llvm::StringLiteral FlatSize = "amdgpu-flat-work-group-size";
inline constexpr llvm::StringLiteral Waves = "amdgpu-waves-per-eu";
inline constexpr llvm::StringLiteral MaxGroups = "amdgpu-max-num-workgroups";
inline constexpr llvm::StringLiteral Clusters = "amdgpu-cluster-dims";
inline constexpr llvm::StringLiteral Uniform = "uniform-work-group-size";
inline constexpr llvm::StringLiteral HiddenBytes = "amdgpu-implicitarg-num-bytes";
/// Metadata, not an attribute.
inline constexpr llvm::StringLiteral RequiredSize = "reqd_work_group_size";
/// Ours, for bounds that LLVM has no attribute for. Both are "x,y,z".
inline constexpr llvm::StringLiteral MinGroups = "gridfold-min-num-workgroups";
inline constexpr llvm::StringLiteral MaxShape = "gridfold-max-work-group-shape";
/// On a kernel's parameter: its coverageName.
inline constexpr llvm::StringLiteral Covered = CoveredAttr;
/// On a kernel: leave it, and all that it calls, as LLVM would compile it.
inline constexpr llvm::StringLiteral Skip = "gridfold-skip";
} // namespace attr

/// A statement that yields no fact.
struct RejectedStatement {
  enum Kind : uint8_t {
    /// It cannot be parsed.
    Malformed,
    /// A flat size that the back end replaces by the default.
    OutOfRange,
    /// OpenMP writes a minimum number of teams as the maximum number of work-groups.
    MinimumAsMaximum,
  };
  llvm::StringRef Name;
  Kind Why;
};

/// What \p F itself promises. Promises that contradict each other yield no bound at all. Only an
/// entry can promise uniform work-groups: on a callee that attribute is a result, not a source.
LaunchBounds declaredBounds(const llvm::Function &F, const DeviceModule &M,
                            llvm::SmallVectorImpl<RejectedStatement> *Rejected = nullptr);

/// The sizes and counts as they are written, even if they contradict each other.
LaunchBounds statedBounds(const llvm::Function &F, const DeviceModule &M,
                          llvm::SmallVectorImpl<RejectedStatement> *Rejected = nullptr);
/// The request as it is written, even if it is impossible.
std::optional<Interval> statedWaves(const llvm::Function &F, const DeviceModule &M);

/// An error if any of them is invalid, or if they contradict each other.
llvm::Error checkStatedBounds(const llvm::Function &F, const DeviceModule &M);

/// A list in the back end's grammar: decimal, hexadecimal or octal, with blanks around each.
std::optional<llvm::SmallVector<uint32_t, NumDims>> parseNumbers(llvm::StringRef Text,
                                                                 size_t AtLeast, size_t AtMost);
/// Sets metadata of three sizes, such as attr::RequiredSize.
void setSizes(llvm::Function &F, llvm::StringRef Kind, const Dim3<uint32_t> &Sizes);

Coverage promisedCoverage(const llvm::Argument &Parameter);

/// States \p Bounds on \p F as far as LLVM's attributes can. Returns whether that changed \p F.
bool writeBounds(llvm::Function &F, const LaunchBounds &Bounds, const Processor &Cpu);

/// As writeBounds, and with our own attributes too, so that declaredBounds reads all of it back.
void promiseBounds(llvm::Function &Kernel, const LaunchBounds &Bounds, const Processor &Cpu);

} // namespace gridfold
