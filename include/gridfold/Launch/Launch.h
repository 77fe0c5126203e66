/// \file
/// Launches as host code makes them. These are hints: code relies on one only behind a guard that
/// tests it.
#pragma once

#include "gridfold/Launch/LaunchBounds.h"
#include "gridfold/Support/JsonFields.h"

#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

namespace gridfold {

/// How an integer argument relates to the number of work-items in the grid's x.
enum class Coverage : uint8_t {
  None,
  /// It is no more than that.
  Covers,
  Equals,
};
template <> inline constexpr bool IsNamedInJson<Coverage> = true;

llvm::StringRef coverageName(Coverage C);
Coverage coverageNamed(llvm::StringRef Name);

/// On a kernel's parameter: its coverageName.
inline constexpr llvm::StringLiteral CoveredAttr = "gridfold-grid";

/// A scalar argument, or a field of one, whose bits, as an unsigned number, lie between Min and
/// Max.
struct ArgumentFact {
  uint64_t Index = 0;
  uint64_t Bytes = 0;
  uint64_t Min = 0;
  uint64_t Max = 0;
  Coverage Covered = Coverage::None;
  /// For a structure that is passed by value: the offset of the bytes in it.
  std::optional<uint64_t> Field = {};
  /// It only says how to print the bits.
  bool IsFloat = false;

  auto place() const { return std::pair(Index, Field); }
  /// True if \p Other's bytes are among these.
  bool holds(const ArgumentFact &Other) const {
    return Index == Other.Index && Field && Other.Field && *Field <= *Other.Field &&
           *Other.Field + Other.Bytes <= *Field + Bytes;
  }
  bool isExact() const { return Min == Max; }
  bool operator==(const ArgumentFact &Other) const {
    return std::tie(Index, Bytes, Min, Max, Covered, Field) ==
           std::tie(Other.Index, Other.Bytes, Other.Min, Other.Max, Other.Covered, Other.Field);
  }
};

/// A set of launches of one kernel. The default value is the set of all. Each field is a GuardKind.
struct Launch {
  Dim3<Interval> Block;
  Dim3<Interval> Grid;
  /// In order of place.
  std::vector<ArgumentFact> Arguments;
  bool MayUseDynamicLds = true;
  /// In a block, whatever its shape.
  uint64_t MaxThreads = MaxFlatSize;

  /// The smallest such set that holds both.
  Launch join(const Launch &Other) const;
  /// The launches that are in both, if there are any.
  std::optional<Launch> meet(const Launch &Other) const;
  void sortArguments();
  bool contains(const Launch &Other) const { return join(Other) == *this; }
  /// What a kernel may assume of these launches. HIP's are always uniform.
  LaunchBounds bounds() const;
  /// Such as "block 16x16x1, grid ?x1x1, argument 2 = 100".
  std::string describe() const;
  bool operator==(const Launch &) const = default;
};

/// One place that launches a kernel, as reached by one chain of calls.
struct LaunchSite {
  /// The kernel's sourceName.
  std::string Kernel;
  std::string File;
  uint64_t Line = 0;
  /// The alternatives that branches and loops choose among.
  std::vector<Launch> Launches;
  /// False if they rest on a guess, such as that no other file changes a global variable.
  bool IsCertain = true;
  /// How often a run made them; 0 if they were not counted.
  uint64_t Count = 0;
  /// Each of them asks for at least this many bytes.
  uint64_t DynamicLds = 0;
  /// The kernel is chosen when the program runs, and this is one that it may be.
  bool IsGuessed = false;
  /// Why this file's compile can give the site no variant, as far as the host code shows.
  std::string Obstacle = {};
  /// It adds a node to a graph.
  bool IsNode = false;
  /// If the block follows from the device's `warpSize`: its fewest threads when that is 32, and 64.
  std::vector<uint64_t> ThreadsByWave = {};
  /// If not 0, a test of the device's `warpSize` lets only this one get here.
  uint64_t OnlyForWave = 0;

  bool operator==(const LaunchSite &) const = default;
};

inline constexpr llvm::StringLiteral DefinedElsewhere =
    "its kernel is defined in another file, which learns of it from `gridfold survey --facts-out`";
/// The File of a site that stands for launches which nobody has read.
inline constexpr llvm::StringLiteral OtherFiles = "other files";

/// Who else may define a kernel. The runtime keeps the first registration, so with several
/// definitions the original runs in one module, which need not be the one that holds a variant.
enum class Sharing : uint8_t {
  /// Local to the translation unit.
  Private,
  /// Defined once in a link, but perhaps again in another shared library.
  Exported,
  /// A template or an inline function: any translation unit may have the same definition.
  Merged,
  /// Weak: another translation unit may have a different definition.
  Replaceable,
};

struct HostKernel {
  std::string Name;
  Sharing Shared = Sharing::Private;
  bool IsAddressTaken = false;
  /// Some launch needs all of its blocks to be resident at once.
  bool IsCooperative = false;
  /// Other files can launch it without defining it, and this one is not a program's main file.
  bool IsForOtherFiles = false;
};

/// What one translation unit's host code says. Other code may launch the same kernels otherwise.
struct LaunchManifest {
  std::vector<HostKernel> Kernels;
  std::vector<LaunchSite> Sites;
  /// The places whose kernel is not known.
  std::vector<LaunchSite> Unread = {};
};

GRIDFOLD_DECLARE_JSON(Interval)
GRIDFOLD_DECLARE_JSON(Coverage)
GRIDFOLD_DECLARE_JSON(ArgumentFact)
GRIDFOLD_DECLARE_JSON(Launch)
GRIDFOLD_DECLARE_JSON(LaunchSite)
GRIDFOLD_DECLARE_JSON(HostKernel)
GRIDFOLD_DECLARE_JSON(LaunchManifest)

} // namespace gridfold
