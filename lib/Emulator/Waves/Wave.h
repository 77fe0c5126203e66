/// \file
/// One wave of a GPU, and the decoded instructions that it runs. The semantics in this folder
/// follow AMD's ISA manuals for Vega, CDNA and RDNA, and use nothing of the IR engine's.
#pragma once

#include "../BlockWatch.h"
#include "Isa.h"
#include "gridfold/AMDGPU/KernelFigures.h"

namespace gridfold::waves {

/// In a smaller wave, the lanes after its own are always off.
inline constexpr unsigned MaxLanes = 64;
using Lanes = std::array<uint32_t, MaxLanes>;

/// What a register or a byte holds when nothing has asked for a value there. It is no address, and
/// as a float it is far from any ordinary result.
inline constexpr uint32_t Poison = 0xEBADEBAD;

/// These follow the SGPRs.
enum ScalarRegister : uint8_t {
  Vcc = 106,
  Ttmp = 108,
  M0 = 124,
  Exec = 126,
  Scc = 128,
  FlatScratch = 130,
  NumScalars = 132,
};
/// The AGPRs follow the VGPRs. After them comes a register that holds each lane's own number.
inline constexpr uint16_t FirstAgpr = 256, LaneIds = 512;

struct Operand {
  enum Kind : uint8_t { Absent, Scalar, Vector, Inline, Literal, Real };
  Kind Is = Absent;
  uint16_t Index = 0;
  uint8_t Words = 1;
  /// The bits of a word that are meant.
  uint8_t Shift = 0, Width = 32;
  bool Negates = false, TakesAbs = false, ExtendsSign = false;
  /// As a source: it is a half that counts as a float. As a result: the word's other bits stay.
  bool IsHalf = false, KeepsRest = false;
  /// Of a constant. A Real has those of a double until it is given a type.
  uint64_t Bits = 0;
};

/// For DPP: the lane from which each lane takes its first source, or -1.
struct LaneShuffle {
  std::array<int8_t, MaxLanes> From{};
  uint64_t Enabled = 0;
  bool FillsWithZero = false, ReadsLanesThatAreOff = false;
};

struct Wave;
struct Opcode;
struct MatrixShape;
class Image;

struct Instruction {
  void (*Run)(Wave &, const Instruction &) = nullptr;
  Executed::Class Class = Executed::Scalar;
  /// One more than the highest VGPR, AGPR and SGPR that it names.
  std::array<uint16_t, 3> Registers{};
  const Opcode *Op = nullptr;
  Operand Result, Flag;
  std::array<Operand, 4> Sources;

  /// Of a floating-point result.
  bool Clamps = false;
  float Scale = 1;
  /// The sources of a packed instruction's upper half.
  std::vector<Operand> Upper;
  std::unique_ptr<LaneShuffle> Shuffle;
  /// The second operation of a dual instruction.
  std::unique_ptr<Instruction> Partner;
  std::shared_ptr<const MatrixShape> Matrix;

  enum Space : uint8_t { Global, Flat, Lds, Scratch, Buffer };
  Space In = Global;
  /// An access has one or two parts of this size, each with its own offset.
  uint8_t Bytes = 0, Parts = 1;
  std::array<int32_t, 2> Offsets{};

  uint64_t Address = 0;
  /// The first word of its encoding, for the fields that the assembly spells symbolically.
  uint32_t Word = 0;
  const Instruction *Target = nullptr;
  std::string Name;
};

/// What a block's waves have in common.
struct Block {
  const Image *Code = nullptr;
  llvm::ArrayRef<uint8_t> Arguments, Packet;
  std::vector<uint8_t> Lds;
  /// The bytes of scratch of each lane.
  uint32_t ScratchBytes = 0;
  std::array<uint16_t, 3> Registers{};
  Executed Counts;
  /// Null if the run looks for no faults.
  BlockWatch *Watch = nullptr;
};

struct Wave {
  uint64_t pair(unsigned Index) const { return llvm::Make_64(S[Index + 1], S[Index]); }
  void setPair(unsigned Index, uint64_t Value) {
    S[Index] = llvm::Lo_32(Value);
    S[Index + 1] = llvm::Hi_32(Value);
  }
  uint64_t allLanes() const { return ~uint64_t{0} >> (MaxLanes - Size); }
  uint64_t exec() const { return pair(Exec) & allLanes(); }

  /// For a scalar register or a constant.
  uint64_t read(const Operand &O) const {
    return O.Is != Operand::Scalar ? O.Bits : O.Words == 1 ? S[O.Index] : pair(O.Index);
  }
  uint64_t read(const Operand &O, unsigned Lane) const {
    return O.Is != Operand::Vector
               ? read(O)
               : llvm::Make_64(O.Words == 1 ? 0 : V[O.Index + 1][Lane], V[O.Index][Lane]);
  }
  /// What goes to `null`, which is a constant, is lost.
  void write(const Operand &O, uint64_t Value) {
    if (O.Is != Operand::Scalar)
      return;
    if (O.Words == 1)
      S[O.Index] = llvm::Lo_32(Value);
    else
      setPair(O.Index, Value);
  }

  alignas(64) std::array<Lanes, LaneIds + 1> V;
  std::array<uint32_t, NumScalars> S;
  /// Its lanes.
  unsigned Size;
  /// The hardware register of that name, which has the floating-point modes.
  uint32_t Mode;
  /// While it is set, M0 says which VGPR operands are moved, and by how much.
  bool IsIndexing;
  enum Status : uint8_t { Running, AtBarrier, Done } State;
  const Instruction *Next;
  Block *Group;
  /// The number of its first thread in the block.
  uint32_t FirstThread;
  /// See BlockWatch::end.
  const Instruction *Last;
  /// The address that the hardware gave this wave's scratch, and its lanes' bytes one after
  /// another.
  uint64_t ScratchBase;
  std::vector<uint8_t> Scratch;
};

template <typename Fn> void forEachLane(uint64_t Mask, Fn Visit) {
  for (; Mask != 0; Mask &= Mask - 1)
    Visit(llvm::countr_zero(Mask));
}

} // namespace gridfold::waves
