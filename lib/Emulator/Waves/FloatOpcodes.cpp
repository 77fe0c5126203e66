/// \file
/// What the vector opcodes for floating point compute. Those that a GPU approximates to within a
/// step or so are rounded correctly here.

#include "Opcode.h"

#include "llvm/ADT/APInt.h"

#include <numbers>

using namespace llvm;

namespace gridfold::waves {
namespace {

template <typename T> struct Format {
  static constexpr int Fraction = sizeof(T) == 8 ? 52 : sizeof(T) == 4 ? 23 : 10;
  static constexpr int Top = (1 << (8 * sizeof(T) - 1 - Fraction)) - 1;
  /// With its bias.
  static int exponent(T A) { return static_cast<int>(toBits(A) >> Fraction & Top); }
  static bool isDenormal(T A) { return exponent(A) == 0 && A != 0; }
};

/// Some opcodes for floats know no denormals, whatever the mode.
template <typename T> T flushed(T A) {
  return std::is_same_v<T, float> && Format<T>::isDenormal(A) ? T(A * 0) : A;
}
template <typename T> T approximated(T A, double (*Exact)(double)) {
  return flushed(static_cast<T>(Exact(flushed(A))));
}

template <typename I> I truncated(double A) {
  return std::isnan(A) ? 0
                       : static_cast<I>(std::clamp<double>(A, std::numeric_limits<I>::min(),
                                                           std::numeric_limits<I>::max()));
}

template <typename T> bool isInClass(T A, U32 Classes) {
  if (std::isnan(A))
    return (Classes >> (toBits(A) >> (Format<T>::Fraction - 1) & 1) & 1) != 0;
  const int Size = A == 0 ? 0 : Format<T>::isDenormal(A) ? 1 : std::isinf(A) ? 3 : 2;
  return (Classes >> (std::signbit(A) ? 5 - Size : 6 + Size) & 1) != 0;
}

template <typename T> T median(T A, T B, T C) {
  return std::isnan(A) || std::isnan(B) || std::isnan(C)
             ? lesser(lesser(A, B), C)
             : greater(lesser(A, B), lesser(greater(A, B), C));
}

/// Here a NaN wins against a number.
template <typename T> T minimum(T A, T B) {
  return std::isunordered(+A, +B) ? T(A + B) : lesser(A, B);
}
template <typename T> T maximum(T A, T B) {
  return std::isunordered(+A, +B) ? T(A + B) : greater(A, B);
}

template <typename T> T fraction(T A) {
  const T Rest = A - std::floor(A);
  return Rest == 1 ? fromBits<T>(toBits(Rest) - 1) : Rest;
}

template <typename T> std::pair<T, int> split(T A) {
  int Exponent = 0;
  const T Mantissa = std::frexp(A, &Exponent);
  return {Mantissa, std::isfinite(A) ? Exponent : 0};
}

/// Whole turns are taken off first, which is exact.
double angle(double Turns) { return 2 * std::numbers::pi * std::remainder(Turns, 1.0); }

// A division is a sequence: scale the operands away from the ends of the range, refine a
// reciprocal, undo the scaling in the last step, and mend the special cases.
template <typename T> constexpr int DivisionScale = sizeof(T) == 8 ? 128 : 64;

template <typename T> Flagged<T> scaleForDivision(T A, T Divisor, T Dividend) {
  using F = Format<T>;
  auto Up = [&](bool If) { return If ? std::ldexp(A, DivisionScale<T>) : A; };
  if (Dividend == 0 || Divisor == 0)
    return {std::numeric_limits<T>::quiet_NaN(), false};
  if (F::exponent(Dividend) - F::exponent(Divisor) >= (sizeof(T) == 8 ? 768 : 96))
    return {Up(A == Divisor), true};
  if (F::isDenormal(Divisor))
    return {Up(true), false};
  const bool IsTiny = F::exponent(Dividend / Divisor) == 0;
  if (F::isDenormal(1 / Divisor))
    return {IsTiny && A != Divisor ? A : std::ldexp(A, -DivisionScale<T>), IsTiny};
  if (IsTiny)
    return {Up(A == Dividend), true};
  return {Up(F::exponent(Dividend) <= (sizeof(T) == 8 ? 53 : 23)), false};
}

/// The manual gives one factor, with which no scaled division would come out right. The quotient so
/// far, \p C, shows which way the operands were scaled.
template <typename T> T lastStepOfDivision(T A, T B, T C, bool WasScaled) {
  if (!WasScaled)
    return std::fma(A, B, C);
  return std::ldexp(std::fmal(A, B, C), std::abs(C) >= 1 ? DivisionScale<T> : -DivisionScale<T>);
}

template <typename T> T mendDivision(T Quotient, T Divisor, T Dividend) {
  using F = Format<T>;
  auto IsOrdinary = [](T A) { return A != 0 && std::isfinite(A); };
  if (!IsOrdinary(Divisor) || !IsOrdinary(Dividend))
    return Dividend / Divisor;
  const bool IsZero = F::exponent(Dividend) - F::exponent(Divisor) < -(F::Top / 2 + F::Fraction);
  const double Size = IsZero ? 0 : std::isfinite(Quotient) ? std::abs(Quotient) : INFINITY;
  return std::signbit(Divisor) == std::signbit(Dividend) ? Size : -Size;
}

constexpr unsigned BitsOfTwoOverPi = 1201;

/// By Machin's formula, pi = 16 atan(1/5) - 4 atan(1/239).
APInt twoOverPi() {
  constexpr unsigned Point = BitsOfTwoOverPi + 64;
  auto ArcTangent = [](U64 Inverse) {
    APInt Sum(2 * Point, 0);
    APInt Power = APInt::getOneBitSet(2 * Point, Point).udiv(Inverse);
    for (U64 N = 1; !Power.isZero(); N += 2, Power = Power.udiv(Inverse * Inverse))
      Sum += N % 4 == 1 ? Power.udiv(N) : -Power.udiv(N);
    return Sum;
  };
  return APInt::getOneBitSet(2 * Point, Point + BitsOfTwoOverPi + 1)
      .udiv(ArcTangent(5) * 16 - ArcTangent(239) * 4)
      .trunc(BitsOfTwoOverPi);
}

/// 53 bits of 2/pi, from where they matter for the angle \p A.
double segmentOfTwoOverPi(double A, U32 Segment) {
  static const APInt &Bits = *new APInt(twoOverPi());
  const int Exponent = Format<double>::exponent(A);
  const int Skipped = static_cast<int>(Segment % 32) * 53 + std::max(Exponent - 1077, 0);
  const U64 Part = Bits.shl(std::min<unsigned>(Skipped, BitsOfTwoOverPi))
                       .extractBitsAsZExtValue(53, BitsOfTwoOverPi - 53);
  return std::ldexp(static_cast<double>(Part), -53 - Skipped + (Exponent >= 1968 ? 128 : 0));
}

U32 halfTowardsZero(float A) {
  const Half Nearest = A;
  return Nearest.Bits - (std::abs(Nearest) > std::abs(A) ? 1 : 0);
}

template <typename T> void addOfType(OpcodeTable &Ops, StringRef Suffix) {
  using I = std::conditional_t<sizeof(T) == 2, I16, I32>;
  Ops.Suffix = Suffix;
  Ops.vector("cmp_#", [](T A, T B, U32 Outcomes) { return compare(A, B, Outcomes); });
  Ops.vector("cmp_class_#", [](T A, U32 Classes) { return isInClass(A, Classes); });
  Ops.vector("add_#", [](T A, T B) -> T { return A + B; });
  Ops.vector("sub_#", [](T A, T B) -> T { return A - B; });
  Ops.vector("subrev_#", [](T A, T B) -> T { return B - A; });
  Ops.vector("mul_#", [](T A, T B) -> T { return A * B; });
  Ops.vector("fma_# fmac_# fmaak_# fmamk_#", [](T A, T B, T C) -> T { return std::fma(A, B, C); });
  Ops.vector("mad_# mac_# madak_# madmk_#", [](T A, T B, T C) {
    return flushed<T>(flushed<T>(flushed(A) * flushed(B)) + flushed(C));
  });
  Ops.vector("min_#", [](T A, T B) { return lesser(A, B); });
  Ops.vector("max_#", [](T A, T B) { return greater(A, B); });
  Ops.vector("min3_#", [](T A, T B, T C) { return lesser(lesser(A, B), C); });
  Ops.vector("max3_#", [](T A, T B, T C) { return greater(greater(A, B), C); });
  Ops.vector("minmax_#", [](T A, T B, T C) { return greater(lesser(A, B), C); });
  Ops.vector("maxmin_#", [](T A, T B, T C) { return lesser(greater(A, B), C); });
  Ops.vector("minimum_#", [](T A, T B) { return minimum(A, B); });
  Ops.vector("maximum_#", [](T A, T B) { return maximum(A, B); });
  Ops.vector("minimum3_#", [](T A, T B, T C) { return minimum(minimum(A, B), C); });
  Ops.vector("maximum3_#", [](T A, T B, T C) { return maximum(maximum(A, B), C); });
  Ops.vector("minimummaximum_#", [](T A, T B, T C) { return maximum(minimum(A, B), C); });
  Ops.vector("maximumminimum_#", [](T A, T B, T C) { return minimum(maximum(A, B), C); });
  Ops.vector("med3_#", [](T A, T B, T C) { return median(A, B, C); });
  Ops.vector("trunc_#", [](T A) -> T { return std::trunc(A); });
  Ops.vector("floor_#", [](T A) -> T { return std::floor(A); });
  Ops.vector("ceil_#", [](T A) -> T { return std::ceil(A); });
  Ops.vector("rndne_#", [](T A) -> T { return std::rint(A); });
  Ops.vector("fract_#", [](T A) { return fraction(A); });
  Ops.vector("ldexp_#", [](T A, I N) -> T { return std::ldexp(A, N); });
  Ops.vector("frexp_mant_#", [](T A) { return split(A).first; });
  Ops.vector("frexp_exp_i32_# frexp_exp_i16_#", [](T A) -> I { return split(A).second; });
  Ops.vector("rcp_# rcp_iflag_#", [](T A) { return flushed<T>(1 / flushed(A)); });
  Ops.vector("sqrt_#", [](T A) -> T { return std::sqrt(flushed(A)); });
  Ops.vector("rsq_#",
             [](T A) { return approximated(A, [](double X) { return 1 / std::sqrt(X); }); });
  Ops.vector("exp_#", [](T A) { return approximated(A, [](double X) { return std::exp2(X); }); });
  Ops.vector("log_#", [](T A) { return approximated(A, [](double X) { return std::log2(X); }); });
  Ops.vector("sin_#", [](T A) -> T { return std::sin(angle(A)); });
  Ops.vector("cos_#", [](T A) -> T { return std::cos(angle(A)); });
  Ops.vector("cvt_i32_# cvt_i16_#", [](T A) { return truncated<I>(A); });
  Ops.vector("cvt_u32_# cvt_u16_#", [](T A) { return truncated<BitsOf<I>>(A); });
  Ops.vector("cvt_#_i32 cvt_#_i16", [](I A) -> T { return A; });
  Ops.vector("cvt_#_u32 cvt_#_u16", [](BitsOf<I> A) -> T { return A; });
  Ops.vector("cvt_f32_# cvt_hi_f32_#", [](T A) -> float { return A; });
  Ops.vector("cvt_#_f32", [](float A) -> T { return A; });
  Ops.vector("div_fixup_#", [](T A, T B, T C) { return mendDivision(A, B, C); });
  if constexpr (sizeof(T) != 2) {
    Ops.vector("div_scale_#", [](T A, T B, T C) { return scaleForDivision(A, B, C); });
    Ops.vector("div_fmas_#", [](T A, T B, T C, bool D) { return lastStepOfDivision(A, B, C, D); });
  }
}

template <ByteFloat F> void addConversions(OpcodeTable &Ops, StringRef Suffix) {
  Ops.Suffix = Suffix;
  Ops.vector("cvt_f32_#", [](U32 A) { return F.decode(A); });
  Ops.vector("cvt_pk_f32_#",
             [](U16 A) { return toBits(F.decode(A)) | toBits(F.decode(A >> 8)) << 32; });
  Ops.vector("cvt_pk_#_f32",
             [](float A, float B) -> U16 { return F.encode(A) | F.encode(B) << 8; });
}

} // namespace

void addFloatOpcodes(OpcodeTable &T) {
  addConversions<ByteFloat{false, false}>(T, "fp8");
  addConversions<ByteFloat{true, false}>(T, "bf8");
  addConversions<ByteFloat{false, true}>(T, "fp8z");
  addConversions<ByteFloat{true, true}>(T, "bf8z");
  addOfType<Half>(T, "f16");
  addOfType<float>(T, "f32");
  addOfType<double>(T, "f64");
  T.vector("mul_legacy_f32", [](float A, float B) { return A == 0 || B == 0 ? 0 : A * B; });
  T.vector("cvt_f32_ubyte0", [](U32 A) -> float { return static_cast<uint8_t>(A); });
  T.vector("cvt_f32_ubyte1", [](U32 A) -> float { return static_cast<uint8_t>(A >> 8); });
  T.vector("cvt_f32_ubyte2", [](U32 A) -> float { return static_cast<uint8_t>(A >> 16); });
  T.vector("cvt_f32_ubyte3", [](U32 A) -> float { return static_cast<uint8_t>(A >> 24); });
  T.vector("cvt_flr_i32_f32", [](float A) { return truncated<I32>(std::floor(A)); });
  T.vector("cvt_rpi_i32_f32", [](float A) { return truncated<I32>(std::floor(A + 0.5)); });
  T.vector("cvt_pkrtz_f16_f32",
           [](float A, float B) { return halfTowardsZero(A) | halfTowardsZero(B) << 16; });
  T.vector("pack_b32_f16", [](Half A, Half B) { return A.Bits | U32{B.Bits} << 16; });
  T.vector("dot2_f32_f16 dot2c_f32_f16", [](U32 A, U32 B, float C) -> float {
    return fromBits<Half>(A) * fromBits<Half>(B) +
           fromBits<Half>(A >> 16) * fromBits<Half>(B >> 16) + C;
  });
  T.vector("dot2_f32_bf16 dot2c_f32_bf16", [](U32 A, U32 B, float C) -> float {
    return double{fromBits<float>(A << 16)} * fromBits<float>(B << 16) +
           double{fromBits<float>(A >> 16 << 16)} * fromBits<float>(B >> 16 << 16) + C;
  });
  T.vector("cvt_pk_bf16_f32", [](float A, float B) { return brainOf(A) | brainOf(B) << 16; });
  T.vector("cvt_pk_f16_f32",
           [](float A, float B) { return Half(A).Bits | U32{Half(B).Bits} << 16; });
  T.vector("cvt_f32_bf16", [](U16 A) { return U32{A} << 16; });
  T.vector("trig_preop_f64", [](double A, U32 Segment) { return segmentOfTwoOverPi(A, Segment); });
}

} // namespace gridfold::waves
