/// \file
/// Which lane each lane reads from, in the cross-lane moves that encode a fixed pattern.
#include "IrEngine.h"

#include "llvm/ADT/bit.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr uint32_t RowSize = 16;

uint32_t inQuad(uint32_t Selectors, uint32_t Lane) {
  return (Lane & ~3U) | (Selectors >> (2 * (Lane & 3)) & 3);
}

/// The patterns that move lanes within a row of 16, by the amount in the control's low bits.
std::optional<uint32_t> inRow(uint32_t Control, uint32_t Lane) {
  const uint32_t Row = Lane & ~(RowSize - 1);
  const uint32_t Own = Lane % RowSize;
  const uint32_t Amount = Control % RowSize;
  switch (Control - Amount) {
  case 0x100: // Shift left.
    return Own + Amount < RowSize ? Lane + Amount : NoSourceLane;
  case 0x110: // Shift right.
    return Own >= Amount ? Lane - Amount : NoSourceLane;
  case 0x120: // Rotate right.
    return Row | (Own - Amount) % RowSize;
  case 0x150: // Share one lane.
    return Row | Amount;
  case 0x160:
    return Lane ^ Amount;
  default:
    return std::nullopt;
  }
}

} // namespace

uint32_t dppSourceLane(uint32_t Control, uint32_t Lane) {
  constexpr uint32_t Wave = 64;
  if (Control < 0x100)
    return inQuad(Control, Lane);
  if (const std::optional<uint32_t> Source = inRow(Control, Lane))
    return *Source;
  switch (Control) {
  case 0x130:
    return Lane + 1 < Wave ? Lane + 1 : NoSourceLane;
  case 0x134:
    return (Lane + 1) % Wave;
  case 0x138:
    return Lane > 0 ? Lane - 1 : NoSourceLane;
  case 0x13c:
    return (Lane - 1) % Wave;
  case 0x140: // Mirror each row.
    return Lane ^ 15;
  case 0x141: // Mirror each half row.
    return Lane ^ 7;
  case 0x142: // The last lane of the row before.
    return Lane >= RowSize ? Lane / RowSize * RowSize - 1 : NoSourceLane;
  case 0x143:
    return Lane >= Wave / 2 ? Wave / 2 - 1 : NoSourceLane;
  default:
    stopRun(RunResult::Unsupported, "unsupported: a DPP control");
  }
}

uint32_t swizzleSourceLane(uint32_t Pattern, uint32_t Lane) {
  if (Pattern >= 0xc000)
    stopRun(RunResult::Unsupported, "unsupported: a swizzle that rotates");
  if (Pattern >= 0x8000)
    return inQuad(Pattern, Lane);
  // Three masks of five bits, to and, or and xor with, within each 32 lanes.
  return (Lane & 32) | ((((Lane & Pattern) | Pattern >> 5) ^ Pattern >> 10) & 31);
}

} // namespace gridfold
