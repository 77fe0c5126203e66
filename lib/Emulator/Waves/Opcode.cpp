#include "Opcode.h"

#include "llvm/ADT/APFloat.h"

using namespace llvm;

namespace gridfold::waves {

constexpr U16 HalfSign = 0x8000, HalfInfinity = 0x7C00, HalfNan = 0x7E00;

Half::Half(double Value) : Bits(std::isnan(Value) ? HalfNan : HalfInfinity) {
  if (const double Size = std::abs(Value); Size < 65536) {
    // A fraction that is rounded up carries into the exponent, as it should.
    const int Exponent = std::max(std::ilogb(Size), -14);
    Bits = ((Exponent + 14) << 10) + std::lrint(std::ldexp(Size, 10 - Exponent));
  }
  Bits |= std::signbit(Value) ? HalfSign : 0;
}

Half::operator double() const {
  const U32 Size = Bits & ~HalfSign;
  const float Value = Size >= HalfInfinity ? fromBits<float>(Size << 13 | 0x7F800000)
                                           : fromBits<float>(Size << 13) * 0x1p112F;
  return (Bits & HalfSign) != 0 ? -Value : Value;
}

static const fltSemantics &semanticsOf(ByteFloat F) {
  return F.IsBf8 ? (F.IsFnuz ? APFloat::Float8E5M2FNUZ() : APFloat::Float8E5M2())
                 : (F.IsFnuz ? APFloat::Float8E4M3FNUZ() : APFloat::Float8E4M3FN());
}

float ByteFloat::decode(uint8_t Bits) const {
  return APFloat(semanticsOf(*this), APInt(8, Bits)).convertToFloat();
}

U32 ByteFloat::encode(float Value) const {
  APFloat Number(Value);
  bool IsInexact = false;
  Number.convert(semanticsOf(*this), APFloat::rmNearestTiesToEven, &IsInexact);
  return Number.bitcastToAPInt().getZExtValue();
}

void OpcodeTable::add(StringRef Names, const Opcode &Op) {
  for (const StringRef Name : split(Names, ' ')) {
    const auto [Before, After] = Name.split('#');
    ByName[(Before + (Name.contains('#') ? Suffix : "") + After).str()] = Op;
  }
}

const Opcode *OpcodeTable::find(const Twine &Name) const {
  const auto Found = ByName.find(Name.str());
  return Found == ByName.end() ? nullptr : &Found->second;
}

Operand typed(Operand O, Type As) {
  if (O.Is == Operand::Real && As.Bits != 64) {
    const auto Value = fromBits<double>(O.Bits);
    O.Bits = As.Bits == 16 && As.IsFloat ? Half(Value).Bits : toBits(static_cast<float>(Value));
  } else if (O.Is == Operand::Literal && As.Bits == 64 && isUInt<32>(O.Bits)) {
    // A literal has 32 bits, which are the upper half of a double.
    O.Bits = As.IsFloat ? O.Bits << 32 : As.IsSigned ? SignExtend64<32>(O.Bits) : O.Bits;
  }
  return O;
}

std::optional<Operand> outcomesOf(StringRef Comparison) {
  static constexpr std::array Names{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                    "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  const auto *Found = find(Names, Comparison == "ne"  ? "lg"
                                  : Comparison == "t" ? "tru"
                                                      : Comparison);
  if (Found == Names.end())
    return std::nullopt;
  return Operand{.Is = Operand::Inline, .Bits = static_cast<U64>(Found - Names.begin())};
}

} // namespace gridfold::waves
