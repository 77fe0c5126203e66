/// \file
/// The matrix instructions, CDNA's MFMA and RDNA's WMMA: D = A B + C, with the elements spread over
/// the lanes. They take no notice of EXEC. The manuals leave the order of the sum open, so it is
/// rounded once here, unless the factors are floats or doubles.

#include "Decoder.h"
#include "Opcode.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gridfold::waves {

struct MatrixShape {
  enum Format : uint8_t { Unsigned, Signed, Float, Brain, ShortFloat, Byte };
  struct Element {
    Format Is;
    unsigned Bits;
    ByteFloat Kind = {};
  };
  /// A has Size rows and Depth columns, and B the reverse.
  unsigned Size, Depth, Blocks;
  std::array<Element, 2> Factors;
  Element Sum;
  /// For each element of D, by block, row and column: its lane, and its first bit in that lane.
  std::vector<std::pair<uint8_t, uint16_t>> Places;
};

namespace {

using Element = MatrixShape::Element;

double elementAt(const Wave &W, const Operand &O, Element E, unsigned Lane, unsigned Bit) {
  U64 Bits = O.Is != Operand::Vector ? W.read(O) : W.V[O.Index + Bit / 32][Lane] >> Bit % 32;
  if (O.Is == Operand::Real)
    return fromBits<double>(O.Bits);
  if (E.Bits == 64)
    return fromBits<double>(
        O.Is == Operand::Vector ? Make_64(W.V[O.Index + Bit / 32 + 1][Lane], Bits) : Bits);
  Bits &= maxUIntN(E.Bits);
  switch (E.Is) {
  case MatrixShape::Unsigned:
    return static_cast<double>(Bits);
  case MatrixShape::Signed:
    return static_cast<double>(SignExtend64(Bits, E.Bits));
  case MatrixShape::Float:
    return E.Bits == 16 ? double{fromBits<Half>(Bits)} : fromBits<float>(Bits);
  case MatrixShape::Brain:
    return fromBits<float>(Bits << 16);
  case MatrixShape::ShortFloat:
    // It keeps 10 bits of a float's fraction.
    return fromBits<float>(Bits >> 13 << 13);
  case MatrixShape::Byte:
    return E.Kind.decode(Bits);
  }
  llvm_unreachable("every format has a meaning");
}

U64 bitsOf(double Value, Element E, bool Clamps) {
  if (E.Is == MatrixShape::Signed)
    return Lo_32(
        static_cast<I64>(Clamps ? std::clamp<double>(Value, INT32_MIN, INT32_MAX) : Value));
  if (E.Is == MatrixShape::Brain)
    return brainOf(static_cast<float>(Value));
  return E.Bits == 64   ? toBits(Value)
         : E.Bits == 32 ? toBits(static_cast<float>(Value))
                        : toBits<Half>(Value);
}

void multiply(Wave &W, const Instruction &I) {
  const MatrixShape &M = *I.Matrix;
  // Each lane has a run of one row of A, and the same run of one column of B.
  const unsigned Run = I.Sources[0].Words * 32 / M.Factors[0].Bits;
  std::array<std::vector<double>, 2> Factors;
  for (const auto &[N, All] : enumerate(Factors))
    for (unsigned Line = 0; Line < M.Blocks * M.Size; ++Line)
      for (unsigned K = 0; K < M.Depth; ++K)
        All.push_back(elementAt(W, I.Sources[N], M.Factors[N], Line + K / Run * M.Blocks * M.Size,
                                K % Run * M.Factors[N].Bits));
  std::vector<U64> Results;
  for (const auto &[Index, Place] : enumerate(M.Places)) {
    const size_t Row = Index / M.Size;
    const size_t Column = Row / M.Size * M.Size + Index % M.Size;
    double Sum = elementAt(W, I.Sources[2], M.Sum, Place.first, Place.second);
    for (unsigned K = 0; K < M.Depth; ++K) {
      const double A = Factors[0][Row * M.Depth + K];
      const double B = Factors[1][Column * M.Depth + K];
      Sum = M.Factors[0].Bits < 32 ? A * B + Sum
            : M.Sum.Bits == 64
                ? std::fma(A, B, Sum)
                : std::fma(static_cast<float>(A), static_cast<float>(B), static_cast<float>(Sum));
    }
    Results.push_back(bitsOf(Sum, M.Sum, I.Clamps));
  }
  for (const auto &[Bits, Place] : zip_equal(Results, M.Places)) {
    const auto [Lane, Bit] = Place;
    U32 &Word = W.V[I.Result.Index + Bit / 32][Lane];
    Word = M.Sum.Bits == 16 ? (Word & ~(0xFFFFU << Bit % 32)) | Bits << Bit % 32 : Lo_32(Bits);
    if (M.Sum.Bits == 64)
      W.V[I.Result.Index + Bit / 32 + 1][Lane] = Hi_32(Bits);
  }
}

std::optional<Element> elementNamed(StringRef Name, bool IsSigned, const Isa &Set) {
  const MatrixShape::Format Either = IsSigned ? MatrixShape::Signed : MatrixShape::Unsigned;
  return StringSwitch<std::optional<Element>>(Name)
      .Case("f16", Element{MatrixShape::Float, 16})
      .Case("f32", Element{MatrixShape::Float, 32})
      .Case("f64", Element{MatrixShape::Float, 64})
      .Case("bf16", Element{MatrixShape::Brain, 16})
      .Case("xf32", Element{MatrixShape::ShortFloat, 32})
      .Case("fp8", Element{MatrixShape::Byte, 8, {false, Set.HasFnuzBytes}})
      .Case("bf8", Element{MatrixShape::Byte, 8, {true, Set.HasFnuzBytes}})
      .Case("i8", Element{MatrixShape::Signed, 8})
      .Case("i32", Element{MatrixShape::Signed, 32})
      .Case("iu8", Element{Either, 8})
      .Case("iu4", Element{Either, 4})
      .Default(std::nullopt);
}

/// The lane, and the number of the element in it. Rows come in groups of 4, or of 1 for doubles.
std::pair<unsigned, unsigned> placeInMfma(const MatrixShape &M, unsigned Block, unsigned Row) {
  const unsigned Height = M.Sum.Bits == 64 ? 1 : 4;
  const unsigned BlocksAcross = divideCeil(64, M.Size * M.Size / Height);
  const unsigned GroupsAcross = 64 / BlocksAcross / M.Size;
  const unsigned GroupsDown = M.Size / (Height * GroupsAcross);
  const unsigned Group = Row / Height;
  // The blocks of the smallest one for doubles lie between its rows.
  if (M.Sum.Bits == 64 && M.Size == 4)
    return {M.Size * (Block + M.Blocks * Row), 0};
  return {M.Size * (Group % GroupsAcross + GroupsAcross * (Block % BlocksAcross)),
          Row % Height + Height * (Group / GroupsAcross + GroupsDown * (Block / BlocksAcross))};
}

std::pair<unsigned, unsigned> placeInWmma(const Isa &Set, unsigned Row) {
  const unsigned Groups = Set.WaveSize / 16;
  if (Set.InterleavesRows)
    return {16 * (Row % Groups), Row / Groups};
  return {16 * (Row / 8) + (Groups == 4 ? 32 * (Row / 4 % 2) : 0), Row % (16 / Groups)};
}

} // namespace

bool bindMatrix(Assembly &Text, Instruction &I) {
  static const Regex &Form =
      *new Regex("^v_(mfma|wmma)_([a-z]+[0-9]+)_([0-9]+)x[0-9]+x([0-9]+)_?([0-9]+b_)?([a-z]+[0-9]+)"
                 "(_1k|_([a-z]+8))?$");
  SmallVector<StringRef> Parts;
  if (!Text.Name.contains("ma_") || !Form.match(Text.Name, &Parts))
    return false;
  const bool IsWmma = Parts[1] == "wmma";
  const unsigned Signs = Parts[6].starts_with("iu") ? Text.takeList("neg_lo", 0) : 0;
  const auto A = elementNamed(Parts[6], (Signs & 1) != 0, Text.Set);
  const auto B = elementNamed(Parts[Parts[8].empty() ? 6 : 8], (Signs & 2) != 0, Text.Set);
  const auto Sum = elementNamed(Parts[2], /*IsSigned=*/true, Text.Set);
  if (!A || !B || !Sum)
    return false;
  I.Result = Text.next();
  I.Sources = {Text.next(), Text.next(), Text.next()};
  I.Clamps = Sum->Is == MatrixShape::Signed && Text.take("clamp");
  auto M = std::make_shared<MatrixShape>(MatrixShape{0, 0, 1, {*A, *B}, *Sum, {}});
  to_integer(Parts[3], M->Size);
  to_integer(Parts[4], M->Depth);
  if (!IsWmma)
    M->Blocks = I.Result.Words * 32 * Text.Set.WaveSize / (Sum->Bits * M->Size * M->Size);
  // RDNA 3 gives each half a register of its own, and op_sel says which half of it.
  const unsigned Stride = Text.Set.InterleavesRows ? 32 : Sum->Bits;
  const unsigned Offset = Stride > Sum->Bits && Text.takeList("op_sel", 0) == 4 ? 16 : 0;
  for (unsigned Line = 0; Line < M->Blocks * M->Size; ++Line) {
    const auto [Lane, Number] =
        IsWmma ? placeInWmma(Text.Set, Line) : placeInMfma(*M, Line / M->Size, Line % M->Size);
    for (unsigned Column = 0; Column < M->Size; ++Column)
      M->Places.emplace_back(Lane + Column, Number * Stride + Offset);
  }
  I.Matrix = std::move(M);
  I.Class = Executed::Vector;
  I.Run = multiply;
  return true;
}

} // namespace gridfold::waves
