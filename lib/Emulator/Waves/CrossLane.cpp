/// \file
/// The instructions and modifiers that move values between a wave's lanes.

#include "Decoder.h"
#include "Image.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

/// A lane that is off gives zero.
void pull(Wave &W, const Instruction &I, const Operand &Data, function_ref<uint64_t(unsigned)> Of) {
  Lanes New = W.V[I.Result.Index];
  forEachLane(W.exec(), [&](unsigned L) {
    const unsigned From = Of(L) % W.Size;
    New[L] = (W.exec() >> From & 1) != 0 ? W.read(Data, From) : 0;
  });
  W.V[I.Result.Index] = New;
}

uint64_t addressedLane(const Wave &W, const Instruction &I, unsigned L) {
  const unsigned Group = W.Group->Code->isa().PermutedLanes;
  return L - L % Group + (W.read(I.Sources[0], L) + I.Offsets[0]) / sizeof(uint32_t) % Group;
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
  W.write(I.Result, W.read(I.Sources[0], W.read(I.Sources[1]) % W.Size));
}

void readFirstLane(Wave &W, const Instruction &I) {
  W.write(I.Result, W.read(I.Sources[0], countr_zero(W.exec()) % W.Size));
}

void writeLane(Wave &W, const Instruction &I) {
  const Operand &From = I.Sources[0];
  W.V[I.Result.Index][W.read(I.Sources[1]) % W.Size] =
      From.Is == Operand::Real ? bit_cast<uint32_t>(static_cast<float>(bit_cast<double>(From.Bits)))
                               : W.read(From);
}

void swapRegisters(Wave &W, const Instruction &I) {
  const auto Field = maskTrailingOnes<uint32_t>(I.Result.Width);
  forEachLane(W.exec(), [&](unsigned L) {
    uint32_t &A = W.V[I.Result.Index][L];
    uint32_t &B = W.V[I.Sources[0].Index][L];
    const uint32_t Both = (A >> I.Result.Shift ^ B >> I.Sources[0].Shift) & Field;
    A ^= Both << I.Result.Shift;
    B ^= Both << I.Sources[0].Shift;
  });
}

/// Each lane reads from its own row of 16, or from the other row of its 32, as two SGPRs say.
template <unsigned OtherRow> void permuteRows(Wave &W, const Instruction &I) {
  const uint64_t Choices = Make_64(W.read(I.Sources[2]), W.read(I.Sources[1]));
  const bool ReadsAll = (I.Offsets[1] & 1) != 0;
  const bool FillsWithZero = (I.Offsets[1] & 2) != 0;
  const Lanes Old = W.V[I.Sources[0].Index];
  forEachLane(W.exec(), [&](unsigned L) {
    const unsigned From = ((L - L % 16) ^ OtherRow) + (Choices >> L % 16 * 4 & 15);
    if (const bool IsThere = ReadsAll || (W.exec() >> From & 1) != 0; IsThere || FillsWithZero)
      W.V[I.Result.Index][L] = IsThere ? Old[From] : 0;
  });
}

void swapHalves(Wave &W, const Instruction &I) {
  const Lanes Old = W.V[I.Sources[0].Index];
  forEachLane(W.Size == MaxLanes ? W.exec() : 0,
              [&](unsigned L) { W.V[I.Result.Index][L] = Old[L ^ 32]; });
}

/// The odd rows of one register change places with the even rows of the other.
template <unsigned Row> void swapRows(Wave &W, const Instruction &I) {
  for (unsigned L = 0; L < W.Size; ++L)
    if ((L & Row) != 0)
      std::swap(W.V[I.Result.Index][L], W.V[I.Sources[0].Index][L - Row]);
}

/// Each gives the lane that lane L reads, for the modifier's number N. A row has 16 lanes.
constexpr std::array<std::pair<StringLiteral, int (*)(int L, int N)>, 15> Patterns{{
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
    {"row_share", [](int L, int N) { return L - L % 16 + N; }},
    {"row_xmask", [](int L, int N) { return L ^ N; }},
    {"dpp8", [](int L, int N) { return L - L % 8 + (N >> L % 8 * 3 & 7); }},
    {"row_newbcast", [](int L, int N) { return L - L % 16 + N; }},
}};

} // namespace

std::unique_ptr<LaneShuffle> takeShuffle(Assembly &Text) {
  for (const auto &[Name, SourceOf] : Patterns) {
    if (!is_contained(make_first_range(Text.Modifiers), Name))
      continue;
    const bool IsOfEight = Name == "dpp8";
    const int Number = IsOfEight || Name == "quad_perm"
                           ? static_cast<int>(Text.takeList(Name, 0, IsOfEight ? 3 : 2))
                           : Text.takeNumber(Name);
    const int Rows = IsOfEight ? 15 : Text.takeNumber("row_mask");
    const int Banks = IsOfEight ? 15 : Text.takeNumber("bank_mask");
    auto How = std::make_unique<LaneShuffle>();
    How->FillsWithZero = IsOfEight || Text.take("bound_ctrl");
    How->ReadsLanesThatAreOff = Text.takeNumber("fi") != 0;
    for (int L = 0; L < static_cast<int>(MaxLanes); ++L) {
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
              .Case("v_swap_b16", swapRegisters)
              .Case("v_permlane16_b32", permuteRows<0>)
              .Case("v_permlanex16_b32", permuteRows<16>)
              .Case("v_permlane64_b32", swapHalves)
              .Case("v_permlane16_swap_b32", swapRows<16>)
              .Case("v_permlane32_swap_b32", swapRows<32>)
              .Case("ds_bpermute_b32", backwardPermute)
              .Case("ds_permute_b32", forwardPermute)
              .Case("ds_swizzle_b32", swizzle)
              .Default(nullptr);
  if (!I.Run)
    return false;
  I.Class = Text.Name.starts_with("ds_") ? Executed::Lds : Executed::Vector;
  I.Result = Text.next();
  I.Sources = {Text.next(), Text.next(), Text.next()};
  I.Offsets = {Text.takeNumber("offset"), static_cast<int32_t>(Text.takeList("op_sel", 0))};
  return true;
}

} // namespace gridfold::waves
