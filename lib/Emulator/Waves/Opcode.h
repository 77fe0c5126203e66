/// \file
/// Makes an opcode from a lambda that computes one lane. The lambda's signature gives the types of
/// the operands. A bool is a lane's bit in a mask, or SCC for a scalar opcode.
#pragma once

#include "Wave.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace gridfold::waves {

using U16 = uint16_t;
using I16 = int16_t;
using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;

/// Arithmetic on halves is done on doubles, and rounded once.
struct Half {
  Half() = default;
  Half(double Value);
  operator double() const;
  U16 Bits;
};

/// The nearest bfloat16.
inline U32 brainOf(float Value) {
  const auto Bits = std::bit_cast<U32>(Value);
  return (std::isnan(Value) ? Bits | 1U << 22 : Bits + 0x7FFF + (Bits >> 16 & 1)) >> 16;
}

/// A float of 8 bits: fp8, with an exponent of 4 bits, or bf8, with one of 5.
struct ByteFloat {
  bool IsBf8, IsFnuz;
  float decode(uint8_t Bits) const;
  /// The nearest. Past the largest, that is an infinity if there is one, and else a NaN.
  U32 encode(float Value) const;
};

/// A result, and a carry or another flag.
template <typename T> struct Flagged {
  T Value;
  bool Flag;
};

struct Type {
  /// 1 for a bool, and 0 for no value at all.
  uint8_t Bits = 0;
  bool IsFloat = false, IsSigned = false;
};

template <typename T> constexpr Type typeOf() {
  return {std::is_same_v<T, bool> ? 1 : 8 * sizeof(T), !std::is_integral_v<T>, std::is_signed_v<T>};
}

template <typename T>
using BitsOf =
    std::conditional_t<sizeof(T) == 8, U64, std::conditional_t<sizeof(T) == 4, U32, U16>>;

template <typename T> T fromBits(U64 Bits) {
  if constexpr (std::is_same_v<T, bool>)
    return static_cast<U32>(Bits) != 0;
  else
    return std::bit_cast<T>(static_cast<BitsOf<T>>(Bits));
}
template <typename T> U64 toBits(T Value) { return std::bit_cast<BitsOf<T>>(Value); }

struct LaneResults {
  alignas(64) Lanes Low, High, Flags;
};
/// The low and the high words of each source.
using LaneSources = std::array<std::array<const U32 *, 2>, 4>;

struct Opcode {
  Type Result;
  bool SetsFlag = false;
  llvm::SmallVector<Type, 4> Sources;
  /// It computes the lanes that are off too, so no lambda may trap on any value.
  void (*OnLanes)(const LaneSources &, LaneResults &, unsigned Count) = nullptr;
  Flagged<U64> (*OnScalars)(const std::array<U64, 4> &) = nullptr;
};

template <typename Fn, typename Signature = decltype(&Fn::operator())> struct Lambda;
template <typename Fn, typename R, typename... Ts> struct Lambda<Fn, R (Fn::*)(Ts...) const> {
  static constexpr bool IsTest = std::is_same_v<R, bool>;
  static constexpr bool IsFlagged = requires(R Result) { Result.Flag; };

  static auto call(auto Source) {
    const R Result = [&]<size_t... Is>(std::index_sequence<Is...>) {
      return Fn()(fromBits<Ts>(Source(Is, sizeof(Ts)))...);
    }(std::index_sequence_for<Ts...>());
    if constexpr (IsTest)
      return Flagged<U32>{0, Result};
    else if constexpr (IsFlagged)
      return Result;
    else
      return Flagged<R>{Result, false};
  }
  static Flagged<U64> onScalars(const std::array<U64, 4> &In) {
    const auto [Value, Flag] = call([&](size_t I, size_t) { return In[I]; });
    return {toBits(Value), Flag};
  }
  static void onLanes(const LaneSources &Sources, LaneResults &__restrict Out, unsigned Count) {
    const LaneSources In = Sources;
    for (size_t L = 0; L < size_t{Count} / 32 * 32; ++L) {
      const auto [Value, Flag] = call([&](size_t I, size_t Size) {
        return llvm::Make_64(Size == 8 ? In[I][1][L] : 0, In[I][0][L]);
      });
      if constexpr (!IsTest)
        Out.Low[L] = llvm::Lo_32(toBits(Value));
      if constexpr (sizeof Value == 8)
        Out.High[L] = llvm::Hi_32(toBits(Value));
      if constexpr (IsTest || IsFlagged)
        Out.Flags[L] = Flag ? ~0U : 0;
    }
  }
  static Opcode describe() {
    using Value = decltype(call(std::plus<U64>()).Value);
    return {IsTest ? Type() : typeOf<Value>(), IsTest || IsFlagged, {typeOf<Ts>()...}};
  }
};

/// Each function takes the names that share one meaning, with spaces between them. A `#` in a name
/// stands for Suffix.
class OpcodeTable {
public:
  template <typename Fn> void vector(llvm::StringRef Names, Fn) {
    Opcode Op = Lambda<Fn>::describe();
    Op.OnLanes = Lambda<Fn>::onLanes;
    add(Names, Op);
  }
  template <typename Fn> void scalar(llvm::StringRef Names, Fn) {
    Opcode Op = Lambda<Fn>::describe();
    Op.OnScalars = Lambda<Fn>::onScalars;
    add(Names, Op);
  }
  const Opcode *find(const llvm::Twine &Name) const;

  llvm::StringRef Suffix;

private:
  void add(llvm::StringRef Names, const Opcode &Op);
  llvm::StringMap<Opcode> ByName;
};

/// The vector opcodes, without their "v_".
void addIntegerOpcodes(OpcodeTable &T);
void addFloatOpcodes(OpcodeTable &T);

/// \p O with the bits that it has as a constant of type \p As.
Operand typed(Operand O, Type As);

/// A comparison is the set of these outcomes for which it holds.
template <typename T> bool compare(T A, T B, U32 Outcomes) {
  return ((A < B ? 1U : A == B ? 2U : A > B ? 4U : 8U) & Outcomes) != 0;
}
/// The outcomes for a name such as "le".
std::optional<Operand> outcomesOf(llvm::StringRef Comparison);

/// -0 is less than 0, and a NaN loses against a number.
template <typename T> T lesser(T A, T B) {
  return A < B || std::isnan(B) || (A == B && std::signbit(A)) ? A : B;
}
template <typename T> T greater(T A, T B) {
  return A > B || std::isnan(B) || (A == B && std::signbit(B)) ? A : B;
}

/// \p Width bits from \p Offset, with the sign if T has one. Bits past the top are its sign too.
template <typename T> T bitField(T Value, U32 Offset, U32 Width) {
  const U32 Rest = 8 * sizeof(T) - std::min<U32>(Width, 8 * sizeof(T));
  return Width == 0 ? 0 : static_cast<T>(toBits<T>(Value >> Offset) << Rest) >> Rest;
}
/// What the bit searches give: \p Count, or -1 if \p Value has no bit to find.
inline U32 position(U64 Value, int Count) { return Value == 0 ? ~0U : Count; }

} // namespace gridfold::waves
