/// \file
/// What the vector opcodes for integers and bits compute.

#include "Opcode.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

template <typename T> T saturated(I64 Value) {
  return std::clamp<I64>(Value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

Flagged<U32> withCarry(U64 Wide) { return {Lo_32(Wide), Hi_32(Wide) != 0}; }
U64 unsigned24(U32 A, U32 B) { return U64{A & 0xFFFFFF} * (B & 0xFFFFFF); }
I64 signed24(U32 A, U32 B) { return SignExtend64<24>(A) * SignExtend64<24>(B); }

/// The sum of \p Combine over the fields of two words.
template <typename T, U32 Width, typename Fn> U32 sumOfFields(T A, T B, Fn Combine) {
  I64 Sum = 0;
  for (U32 At = 0; At < 32; At += Width)
    Sum += Combine(I64{bitField(A, At, Width)}, I64{bitField(B, At, Width)});
  return Sum;
}
I64 distance(I64 A, I64 B) { return std::abs(A - B); }

U32 permuteBytes(U32 High, U32 Low, U32 Selectors) {
  const U64 Bytes = Make_64(High, Low);
  U32 Result = 0;
  for (U32 At = 0; At < 32; At += 8) {
    const U32 Selector = Selectors >> At & 0xFF;
    const U64 Byte = Selector < 8    ? Bytes >> 8 * Selector
                     : Selector < 12 ? -(Bytes >> (16 * (Selector - 8) + 15) & 1)
                                     : -static_cast<U64>(Selector != 12);
    Result |= (Byte & 0xFF) << At;
  }
  return Result;
}

template <typename T> void addOfType(OpcodeTable &Ops, StringRef Suffix) {
  Ops.Suffix = Suffix;
  Ops.vector("cmp_#", [](T A, T B, U32 Outcomes) { return compare(A, B, Outcomes); });
  if constexpr (sizeof(T) < 8) {
    Ops.vector("add_#", [](T A, T B) -> T { return toBits(A) + toBits(B); });
    Ops.vector("sub_#", [](T A, T B) -> T { return toBits(A) - toBits(B); });
    Ops.vector("subrev_#", [](T A, T B) -> T { return toBits(B) - toBits(A); });
    Ops.vector("add_#_clamp", [](T A, T B) { return saturated<T>(I64{A} + B); });
    Ops.vector("sub_#_clamp", [](T A, T B) { return saturated<T>(I64{A} - B); });
    Ops.vector("subrev_#_clamp", [](T A, T B) { return saturated<T>(I64{B} - A); });
    Ops.vector("mul_lo_#", [](T A, T B) -> T { return toBits(A) * toBits(B); });
    Ops.vector("min_#", [](T A, T B) { return std::min(A, B); });
    Ops.vector("max_#", [](T A, T B) { return std::max(A, B); });
    Ops.vector("min3_#", [](T A, T B, T C) { return std::min({A, B, C}); });
    Ops.vector("max3_#", [](T A, T B, T C) { return std::max({A, B, C}); });
    Ops.vector("minmax_#", [](T A, T B, T C) { return std::max(std::min(A, B), C); });
    Ops.vector("maxmin_#", [](T A, T B, T C) { return std::min(std::max(A, B), C); });
    Ops.vector("med3_#",
               [](T A, T B, T C) -> T { return std::clamp<T>(C, std::min(A, B), std::max(A, B)); });
  }
}

template <typename U> void addShifts(OpcodeTable &Ops, StringRef Suffix) {
  using I = std::make_signed_t<U>;
  using Count = std::conditional_t<sizeof(U) == 2, U16, U32>;
  constexpr U32 Last = 8 * sizeof(U) - 1;
  Ops.Suffix = Suffix;
  Ops.vector("lshlrev_b#", [](Count N, U A) -> U { return A << (N & Last); });
  Ops.vector("lshrrev_b#", [](Count N, U A) -> U { return A >> (N & Last); });
  Ops.vector("ashrrev_i#", [](Count N, I A) -> I { return A >> (N & Last); });
}

void addArithmetic(OpcodeTable &T) {
  T.vector("add_co_u32", [](U32 A, U32 B) { return Flagged<U32>{A + B, A + B < A}; });
  T.vector("sub_co_u32", [](U32 A, U32 B) { return Flagged<U32>{A - B, A < B}; });
  T.vector("subrev_co_u32", [](U32 A, U32 B) { return Flagged<U32>{B - A, B < A}; });
  T.vector("addc_co_u32", [](U32 A, U32 B, bool C) { return withCarry(U64{A} + B + U64{C}); });
  T.vector("subb_co_u32", [](U32 A, U32 B, bool C) { return withCarry(U64{A} - B - U64{C}); });
  T.vector("subbrev_co_u32", [](U32 A, U32 B, bool C) { return withCarry(U64{B} - A - U64{C}); });
  T.vector("add3_u32", [](U32 A, U32 B, U32 C) { return A + B + C; });
  T.vector("xad_u32", [](U32 A, U32 B, U32 C) { return (A ^ B) + C; });
  T.vector("lshl_add_u32", [](U32 A, U32 N, U32 C) { return (A << (N & 31)) + C; });
  T.vector("lshl_add_u64", [](U64 A, U32 N, U64 C) { return (A << (N & 7)) + C; });
  T.vector("add_lshl_u32", [](U32 A, U32 B, U32 N) { return (A + B) << (N & 31); });
  T.vector("mul_hi_u32", [](U32 A, U32 B) { return Hi_32(U64{A} * B); });
  T.vector("mul_hi_i32", [](I32 A, I32 B) { return Hi_32(I64{A} * B); });
  T.vector("mul_u32_u24", [](U32 A, U32 B) { return Lo_32(unsigned24(A, B)); });
  T.vector("mul_i32_i24", [](U32 A, U32 B) { return Lo_32(signed24(A, B)); });
  T.vector("mul_hi_u32_u24", [](U32 A, U32 B) { return Hi_32(unsigned24(A, B)); });
  T.vector("mul_hi_i32_i24", [](U32 A, U32 B) { return Hi_32(signed24(A, B)); });
  T.vector("mad_u32_u24", [](U32 A, U32 B, U32 C) { return Lo_32(unsigned24(A, B)) + C; });
  T.vector("mad_i32_i24", [](U32 A, U32 B, U32 C) { return Lo_32(signed24(A, B)) + C; });
  T.vector("mad_u16 mad_i16", [](U16 A, U16 B, U16 C) -> U16 { return U32{A} * B + C; });
  T.vector("mad_u32_u16", [](U16 A, U16 B, U32 C) { return U32{A} * B + C; });
  T.vector("mad_i32_i16", [](I16 A, I16 B, U32 C) -> U32 { return A * B + C; });
  T.vector("mad_u64_u32",
           [](U32 A, U32 B, U64 C) { return Flagged<U64>{U64{A} * B + C, U64{A} * B + C < C}; });
  T.vector("mad_i64_i32", [](I32 A, I32 B, I64 C) {
    const __int128 Sum = static_cast<__int128>(I64{A} * B) + C;
    return Flagged<U64>{static_cast<U64>(Sum), Sum < 0};
  });
  T.vector("sad_u32", [](U32 A, U32 B, U32 C) -> U32 { return distance(A, B) + C; });
  T.vector("sad_u16", [](U32 A, U32 B, U32 C) { return sumOfFields<U32, 16>(A, B, distance) + C; });
  T.vector("sad_u8", [](U32 A, U32 B, U32 C) { return sumOfFields<U32, 8>(A, B, distance) + C; });
}

template <typename T, U32 Width> void addDotProduct(OpcodeTable &Ops, StringRef Names) {
  Ops.vector(Names,
             [](T A, T B, U32 C) { return sumOfFields<T, Width>(A, B, std::multiplies()) + C; });
}

/// The two lowest bits of \p Signs say whether the fields of A and of B have a sign.
template <U32 Width> U32 mixedDotProduct(U32 A, U32 B, U32 Sum, U32 Signs) {
  const auto Field = [&](U32 Word, U32 At, U32 Which) {
    const U32 Sign = (Signs >> Which & 1) << (Width - 1);
    return ((Word >> At & ((1U << Width) - 1)) ^ Sign) - Sign;
  };
  for (U32 At = 0; At < 32; At += Width)
    Sum += Field(A, At, 0) * Field(B, At, 1);
  return Sum;
}

template <typename U> void addLogic(OpcodeTable &T, StringRef Suffix) {
  T.Suffix = Suffix;
  T.vector("mov_b# movrels_b# movreld_b#", [](U A) { return A; });
  T.vector("cndmask_b#", [](U A, U B, bool C) { return C ? B : A; });
  T.vector("not_b#", [](U A) -> U { return ~A; });
  T.vector("and_b#", [](U A, U B) -> U { return A & B; });
  T.vector("or_b#", [](U A, U B) -> U { return A | B; });
  T.vector("xor_b#", [](U A, U B) -> U { return A ^ B; });
  T.vector("xor3_b#", [](U A, U B, U C) -> U { return A ^ B ^ C; });
  T.vector("bitop3_b#", [](U A, U B, U C, U32 Truth) {
    U Result = 0;
    for (U32 Row = 0; Row < 8; ++Row)
      if ((Truth >> Row & 1) != 0)
        Result |= ((Row & 4) != 0 ? A : ~A) & ((Row & 2) != 0 ? B : ~B) & ((Row & 1) != 0 ? C : ~C);
    return Result;
  });
}

void addBits(OpcodeTable &T) {
  addLogic<U16>(T, "16");
  addLogic<U32>(T, "32");
  T.vector("accvgpr_read_b32 accvgpr_write_b32 accvgpr_mov_b32", [](U32 A) { return A; });
  T.vector("mov_b64", [](U64 A) { return A; });
  T.vector("cvt_i32_i16", [](I16 A) -> I32 { return A; });
  T.vector("cvt_u32_u16", [](U16 A) -> U32 { return A; });
  T.vector("sat_pk_u8_i16", [](U32 A) -> U16 {
    return saturated<uint8_t>(fromBits<I16>(A)) | saturated<uint8_t>(fromBits<I16>(A >> 16)) << 8;
  });
  T.vector("dot4_i32_iu8",
           [](U32 A, U32 B, U32 C, U32 S) { return mixedDotProduct<8>(A, B, C, S); });
  T.vector("dot8_i32_iu4",
           [](U32 A, U32 B, U32 C, U32 S) { return mixedDotProduct<4>(A, B, C, S); });
  T.vector("xnor_b32", [](U32 A, U32 B) { return ~(A ^ B); });
  T.vector("or3_b32", [](U32 A, U32 B, U32 C) { return A | B | C; });
  T.vector("and_or_b32", [](U32 A, U32 B, U32 C) { return (A & B) | C; });
  T.vector("lshl_or_b32", [](U32 A, U32 N, U32 C) { return A << (N & 31) | C; });
  T.vector("bfi_b32", [](U32 Mask, U32 A, U32 B) { return (Mask & A) | (~Mask & B); });
  T.vector("bfm_b32", [](U32 Width, U32 At) { return ((1U << (Width & 31)) - 1) << (At & 31); });
  T.vector("bfe_u32", [](U32 A, U32 At, U32 Width) { return bitField(A, At & 31, Width & 31); });
  T.vector("bfe_i32", [](I32 A, U32 At, U32 Width) { return bitField(A, At & 31, Width & 31); });
  T.vector("alignbit_b32", [](U32 A, U32 B, U32 N) { return Lo_32(Make_64(A, B) >> (N & 31)); });
  T.vector("alignbyte_b32", [](U32 A, U32 B, U32 N) { return Lo_32(Make_64(A, B) >> N % 4 * 8); });
  T.vector("perm_b32", [](U32 A, U32 B, U32 C) { return permuteBytes(A, B, C); });
  T.vector("bfrev_b32", [](U32 A) { return reverseBits(A); });
  T.vector("bcnt_u32_b32", [](U32 A, U32 B) { return popcount(A) + B; });
  T.vector("ffbh_u32", [](U32 A) { return position(A, countl_zero(A)); });
  T.vector("ffbl_b32", [](U32 A) { return position(A, countr_zero(A)); });
  T.vector("ffbh_i32", [](I32 A) { return position(A ^ A >> 31, countl_zero<U32>(A ^ A >> 31)); });
  T.vector("mbcnt_lo_u32_b32",
           [](U32 A, U32 B, U32 Lane) { return popcount(A & Lo_32((U64{1} << Lane) - 1)) + B; });
  T.vector("mbcnt_hi_u32_b32",
           [](U32 A, U32 B, U32 Lane) { return popcount(A & Hi_32((U64{1} << Lane) - 1)) + B; });
  T.vector("cvt_pk_u16_u32",
           [](U32 A, U32 B) { return saturated<U16>(A) | U32{saturated<U16>(B)} << 16; });
  T.vector("cvt_pk_i16_i32", [](I32 A, I32 B) {
    return Lo_32(toBits(saturated<I16>(A)) | toBits(saturated<I16>(B)) << 16);
  });
}

} // namespace

void addIntegerOpcodes(OpcodeTable &T) {
  addOfType<U16>(T, "u16");
  addOfType<I16>(T, "i16");
  addOfType<U32>(T, "u32");
  addOfType<I32>(T, "i32");
  addOfType<U64>(T, "u64");
  addOfType<I64>(T, "i64");
  addShifts<U16>(T, "16");
  addShifts<U32>(T, "32");
  addShifts<U64>(T, "64");
  addDotProduct<I32, 16>(T, "dot2_i32_i16 dot2c_i32_i16");
  addDotProduct<I32, 8>(T, "dot4_i32_i8 dot4c_i32_i8");
  addDotProduct<I32, 4>(T, "dot8_i32_i4 dot8c_i32_i4");
  addDotProduct<U32, 16>(T, "dot2_u32_u16");
  addDotProduct<U32, 8>(T, "dot4_u32_u8");
  addDotProduct<U32, 4>(T, "dot8_u32_u4");
  addArithmetic(T);
  addBits(T);
}

} // namespace gridfold::waves
