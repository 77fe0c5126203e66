/// \file
/// The instructions and modifiers that move values between a wave's lanes.

#include "Decoder.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

/// A lane that is off gives zero.
void pull(Wave &W, const Instruction &I, const Operand &Data, function_ref<uint64_t(unsigned)> Of) {
  Lanes New = W.V[I.Result.Index];
  forEachLane(W.exec(), [&](unsigned L) {
    const unsigned From = Of(L) % WaveSize;
    New[L] = (W.exec() >> From & 1) != 0 ? W.read(Data, From) : 0;
  });
  W.V[I.Result.Index] = New;
}

uint64_t addressedLane(const Wave &W, const Instruction &I, unsigned L) {
  return (W.read(I.Sources[0], L) + I.Offsets[0]) / sizeof(uint32_t) % WaveSize;
}

void backwardPermute(Wave &W, const Instruction &I) {
  pull(W, I, I.Sources[1], [&](unsigned L) { return addressedLane(W, I, L); });
}

void forwardPermute(Wave &W, const Instruction &I) {
  Lanes Sent{};
  forEachLane(W.exec(),
              [&](unsigned L) { Sent[addressedLane(W, I, L)] = W.read(I.Sources[1], L); });
  forEachLane(W.exec(), [&](unsigned L) { W.V[I.Result.Index][L] = Sent[L]; });
}

void swizzle(Wave &W, const Instruction &I) {
  if ((I.Word & 0xC000) == 0xC000)
    abandonRun(RunResult::Unsupported, "unsupported: a ds_swizzle_b32 that rotates");
  pull(W, I, I.Sources[0], [&](unsigned L) {
    if ((I.Word & 0x8000) != 0)
      return L - L % 4 + (I.Word >> L % 4 * 2 & 3);
    const unsigned And = I.Word % 32;
    const unsigned Or = I.Word / 32 % 32;
    const unsigned Xor = I.Word / 1024 % 32;
    return L - L % 32 + (((L & And) | Or) ^ Xor);
  });
}

void readLane(Wave &W, const Instruction &I) {
  W.write(I.Result, W.read(I.Sources[0], W.read(I.Sources[1]) % WaveSize));
}

void readFirstLane(Wave &W, const Instruction &I) {
  W.write(I.Result, W.read(I.Sources[0], countr_zero(W.exec()) % WaveSize));
}

void writeLane(Wave &W, const Instruction &I) {
  const Operand &From = I.Sources[0];
  W.V[I.Result.Index][W.read(I.Sources[1]) % WaveSize] =
      From.Is == Operand::Real ? bit_cast<uint32_t>(static_cast<float>(bit_cast<double>(From.Bits)))
                               : W.read(From);
}

void swapRegisters(Wave &W, const Instruction &I) {
  forEachLane(W.exec(),
              [&](unsigned L) { std::swap(W.V[I.Result.Index][L], W.V[I.Sources[0].Index][L]); });
}

/// Each gives the lane that lane L reads, for the modifier's number N. A row has 16 lanes.
constexpr std::array<std::pair<StringLiteral, int (*)(int L, int N)>, 12> Patterns{{
    {"quad_perm", [](int L, int N) { return L - L % 4 + (N >> L % 4 * 2 & 3); }},
    {"row_shl", [](int L, int N) { return L % 16 + N < 16 ? L + N : -1; }},
    {"row_shr", [](int L, int N) { return L % 16 >= N ? L - N : -1; }},
    {"row_ror", [](int L, int N) { return L - L % 16 + (L + 16 - N) % 16; }},
    {"wave_shl", [](int L, int) { return L == 63 ? -1 : L + 1; }},
    {"wave_shr", [](int L, int) { return L - 1; }},
    {"wave_rol", [](int L, int) { return (L + 1) % 64; }},
    {"wave_ror", [](int L, int) { return (L + 63) % 64; }},
    {"row_mirror", [](int L, int) { return L - L % 16 + 15 - L % 16; }},
    {"row_half_mirror", [](int L, int) { return L - L % 8 + 7 - L % 8; }},
    {"row_bcast", [](int L, int N) { return L - L % (N + 1) - 1; }},
    {"row_newbcast", [](int L, int N) { return L - L % 16 + N; }},
}};

} // namespace

std::unique_ptr<LaneShuffle> takeShuffle(Assembly &Text) {
  for (const auto &[Name, SourceOf] : Patterns) {
    if (!is_contained(make_first_range(Text.Modifiers), Name))
      continue;
    const int Number =
        Name == "quad_perm" ? static_cast<int>(Text.takeList(Name, 0, 2)) : Text.takeNumber(Name);
    const int Rows = Text.takeNumber("row_mask");
    const int Banks = Text.takeNumber("bank_mask");
    auto How = std::make_unique<LaneShuffle>();
    How->FillsWithZero = Text.take("bound_ctrl").has_value();
    for (int L = 0; L < static_cast<int>(WaveSize); ++L) {
      How->From[L] = static_cast<int8_t>(SourceOf(L, Number));
      How->Enabled |= static_cast<uint64_t>(Rows >> L / 16 & Banks >> L / 4 % 4 & 1) << L;
    }
    return How;
  }
  return nullptr;
}

bool bindCrossLane(Assembly &Text, Instruction &I) {
  I.Run = StringSwitch<decltype(I.Run)>(Text.Name)
              .Case("v_readlane_b32", readLane)
              .Case("v_readfirstlane_b32", readFirstLane)
              .Case("v_writelane_b32", writeLane)
              .Case("v_swap_b32", swapRegisters)
              .Case("ds_bpermute_b32", backwardPermute)
              .Case("ds_permute_b32", forwardPermute)
              .Case("ds_swizzle_b32", swizzle)
              .Default(nullptr);
  if (!I.Run)
    return false;
  I.Class = Text.Name.starts_with("ds_") ? Executed::Lds : Executed::Vector;
  I.Result = Text.next();
  I.Sources = {Text.next(), Text.next()};
  I.Offsets[0] = Text.takeNumber("offset");
  return true;
}

} // namespace gridfold::waves
