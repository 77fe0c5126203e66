/// \file
/// All that differs between the instruction sets that the engine runs: gfx9 with CDNA 1 to 4, and
/// RDNA 1 to 4. The units know each operation by one name, and have no other test of the GPU.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace gridfold::waves {

struct Isa {
  /// Nothing if the GPU is not modelled.
  static std::optional<Isa> of(llvm::StringRef Cpu, unsigned WaveSize);

  unsigned WaveSize = 64;
  /// The VGPRs that each step of a descriptor's count stands for, and the SGPRs that every wave
  /// has, or 0 if the descriptor counts those too.
  uint16_t VgprGranule = 4, FixedSgprs = 0;
  /// The AGPRs are the end of the VGPR file.
  bool SharesAgprFile = false;
  /// A thread's three ids come in one register.
  bool PacksIds = false;
  /// A block's ids come in ttmp9 and ttmp7.
  bool HasIdsInTemporaries = false;
  /// The hardware sets flat scratch up, and not the kernel.
  bool SetsFlatScratch = false;
  /// Every 16-bit result leaves the other half of its register alone.
  bool KeepsOtherHalf = false;
  /// `v_cmpx` writes no other mask than EXEC.
  bool ComparesOnlyIntoExec = false;
  /// A permutation through LDS stays within groups of this many lanes.
  unsigned PermutedLanes = 64;
  /// The rows of a matrix's result go round the groups of 16 lanes one by one.
  bool InterleavesRows = false;
  /// Its floats of 8 bits are CDNA 3's, whose only NaN takes the place of -0, and not OCP's.
  bool HasFnuzBytes = false;
};

/// The name under which the units know an instruction. It is gfx9's, where that has one.
std::string usualName(llvm::StringRef Mnemonic);

} // namespace gridfold::waves
