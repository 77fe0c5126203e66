/// \file
/// The facts file, which `record`, `time` and `survey` write, `cc` and `opt` read, and people type.
/// docs/facts.md describes it.
#pragma once

#include "gridfold/Launch/Launch.h"

#include "llvm/Support/MemoryBuffer.h"

#include <map>
#include <set>

namespace gridfold {

inline constexpr int64_t FactsVersion = 1;
inline constexpr uint64_t MaxFactsBytes = uint64_t{64} << 20;

/// An argument's value as a person gives it. Its bits depend on the parameter's type.
struct TypedArgument {
  uint64_t Index = 0;
  /// Numbers, or one truth value twice, or both null.
  llvm::json::Value Min = nullptr;
  llvm::json::Value Max = nullptr;
  Coverage Covered = Coverage::None;

  bool operator==(const TypedArgument &Other) const;
};

struct LaunchFact {
  /// Its arguments are those that are given by their bits.
  Launch Known = {};
  std::vector<TypedArgument> Typed = {};
  /// How often it was seen; 0 if it was not counted.
  uint64_t Count = 0;
};

struct KernelFacts {
  std::vector<LaunchFact> Launches = {};
  bool Uniform = false;
  /// The numbers of the variants that were timed, and lost to the original.
  std::set<uint64_t> Slower = {};

  /// Adds up the counts of equal launches. Past a limit, the rarest are widened into one another.
  void add(const LaunchFact &New);
};

struct Facts {
  /// By the name as it is written.
  std::map<std::string, KernelFacts> Kernels;
  /// What was ignored in reading it. Each names the file.
  std::vector<std::string> Warnings;
};

/// Errors name the file and the place in it.
llvm::Expected<Facts> parseFacts(std::unique_ptr<llvm::MemoryBuffer> File);
llvm::Expected<Facts> readFacts(llvm::StringRef Path);
void printFacts(const Facts &F, llvm::raw_ostream &OS);
llvm::Error writeFacts(const Facts &F, llvm::StringRef Path);

/// Adds each site's launches, uncounted.
void addSites(Facts &F, llvm::ArrayRef<LaunchSite> Sites);

/// Which entries of a file name each of some kernels.
class FactsIndex {
public:
  FactsIndex(const Facts &F, llvm::ArrayRef<std::string> Symbols);

  llvm::ArrayRef<const KernelFacts *> of(llvm::StringRef Symbol) const;
  /// A warning for each name that matches nothing. If \p IsPartial, other kernels exist elsewhere,
  /// so only a near miss gets one.
  std::vector<std::string> unknownNames(bool IsPartial) const;

private:
  llvm::StringMap<llvm::SmallVector<const KernelFacts *, 1>> BySymbol;
  llvm::StringMap<llvm::SmallVector<std::string, 1>> SymbolsByName;
  std::vector<std::string> Unknown;
};

} // namespace gridfold
