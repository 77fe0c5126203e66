/// \file
/// Runs a vector opcode: fetches its sources with their modifiers, and writes the lanes that are
/// on.

#include "Decoder.h"
#include "Opcode.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

constexpr auto BitOfLane = [] {
  std::array<U32, 32> Bits{};
  for (unsigned L = 0; L < Bits.size(); ++L)
    Bits[L] = 1U << L;
  return Bits;
}();

void spread(U64 Mask, Lanes &__restrict Out) {
  for (unsigned L = 0; L < 32; ++L) {
    Out[L] = (Lo_32(Mask) & BitOfLane[L]) != 0 ? ~0U : 0;
    Out[L + 32] = (Hi_32(Mask) & BitOfLane[L]) != 0 ? ~0U : 0;
  }
}

U64 gather(const Lanes &Flags) {
  U32 Low = 0;
  U32 High = 0;
  for (unsigned L = 0; L < 32; ++L) {
    Low |= Flags[L] & BitOfLane[L];
    High |= Flags[L + 32] & BitOfLane[L];
  }
  return Make_64(High, Low);
}

/// Changes the floating-point number in each lane.
void changeNumbers(Type T, Lanes &Low, Lanes &High, function_ref<double(double)> Change) {
  for (auto [Lo, Hi] : zip(Low, High)) {
    const U64 Bits = T.Bits == 64   ? toBits(Change(fromBits<double>(Make_64(Hi, Lo))))
                     : T.Bits == 32 ? toBits(static_cast<float>(Change(fromBits<float>(Lo))))
                                    : toBits<Half>(Change(fromBits<Half>(Lo)));
    Lo = Lo_32(Bits);
    Hi = Hi_32(Bits);
  }
}

/// The mode has a bit that allows denormal sources, and then one for results: first for floats, and
/// then for halves and doubles.
bool flushes(const Wave &W, Type T, bool IsResult) {
  return T.IsFloat && (W.Mode >> ((T.Bits == 32 ? 4 : 6) + (IsResult ? 1 : 0)) & 1) == 0;
}

void flush(Type T, Lanes &Low, Lanes &High) {
  const double Least = T.Bits == 64 ? 0x1p-1022 : T.Bits == 32 ? 0x1p-126 : 0x1p-14;
  changeNumbers(T, Low, High, [&](double A) { return std::abs(A) < Least ? A * 0 : A; });
}

/// Under `s_set_gpr_idx_on`, M0 moves the operands that its bits 12 to 15 name.
unsigned moved(const Wave &W, const Operand &O, unsigned Position) {
  if (!W.IsIndexing || (W.S[M0] >> (12 + Position) & 1) == 0)
    return O.Index;
  const unsigned Index = O.Index + (W.S[M0] & 0xFF);
  return Index + O.Words <= W.Group->Registers[0] ? Index : 0;
}

void applyModifiers(const Operand &O, Type T, Lanes &Low, Lanes &High) {
  if (O.Width != 32)
    for (U32 &Word : Low)
      Word = O.ExtendsSign ? bitField<I32>(static_cast<I32>(Word), O.Shift, O.Width)
                           : bitField(Word, O.Shift, O.Width);
  if (O.IsHalf)
    for (U32 &Word : Low)
      Word = toBits(static_cast<float>(fromBits<Half>(Word)));
  const U32 Sign = 1U << ((T.Bits - 1) % 32);
  const U32 Kept = O.TakesAbs ? ~Sign : ~0U;
  const U32 Flipped = O.Negates ? Sign : 0;
  for (U32 &Word : T.Bits == 64 ? High : Low)
    Word = (Word & Kept) ^ Flipped;
}

/// Returns the lanes that get a result.
U64 shuffle(const LaneShuffle &How, U64 On, std::array<Lanes, 2> &Words) {
  U64 Written = On & How.Enabled;
  const std::array<Lanes, 2> Old = Words;
  for (const auto &[L, From] : enumerate(How.From)) {
    const bool IsThere = From >= 0 && (How.ReadsLanesThatAreOff || (On >> From & 1) != 0);
    for (unsigned Word = 0; Word < Words.size(); ++Word)
      Words[Word][L] = IsThere ? Old[Word][From] : 0;
    if (!IsThere && !How.FillsWithZero)
      Written &= ~(U64{1} << L);
  }
  return Written;
}

/// Returns the lanes that get a result.
U64 compute(const Wave &W, const Instruction &I, ArrayRef<Operand> Sources, LaneResults &Out) {
  alignas(64) std::array<std::array<Lanes, 2>, 4> Copies;
  LaneSources In;
  U64 Written = W.exec();
  for (unsigned N = 0; N < I.Op->Sources.size(); ++N) {
    const Operand &O = Sources[N];
    const Type T = I.Op->Sources[N];
    auto &[Low, High] = Copies[N];
    const bool IsShuffled = N == 0 && I.Shuffle;
    const bool IsModified = O.Width != 32 || O.Negates || O.TakesAbs;
    const bool IsFlushed = flushes(W, T, /*IsResult=*/false);
    In[N] = {Low.data(), High.data()};
    if (T.Bits == 1) {
      spread(W.read(O), Low);
    } else if (O.Is != Operand::Vector) {
      Low.fill(Lo_32(W.read(O)));
      if (T.Bits == 64)
        High.fill(Hi_32(W.read(O)));
    } else if (const unsigned First = moved(W, O, N); IsShuffled || IsModified || IsFlushed) {
      Copies[N] = {W.V[First], W.V[First + O.Words - 1]};
    } else {
      In[N] = {W.V[First].data(), W.V[First + O.Words - 1].data()};
    }
    if (IsShuffled)
      Written = shuffle(*I.Shuffle, Written, Copies[N]);
    if (IsModified)
      applyModifiers(O, T, Low, High);
    if (IsFlushed)
      flush(T, Low, High);
  }
  I.Op->OnLanes(In, Out, W.Size);
  if (I.Clamps || I.Scale != 1)
    changeNumbers(I.Op->Result, Out.Low, Out.High, [&](double A) {
      return I.Clamps ? lesser(greater(A * I.Scale, 0.0), 1.0) : A * I.Scale;
    });
  if (flushes(W, I.Op->Result, /*IsResult=*/true))
    flush(I.Op->Result, Out.Low, Out.High);
  return Written;
}

void writeResult(Wave &W, const Operand &To, LaneResults &Out, U64 Written) {
  Lanes *Registers = &W.V[moved(W, To, 3)];
  if (To.Width != 32) {
    const U32 Field = maskTrailingOnes<U32>(To.Width) << To.Shift;
    for (auto [New, Old] : zip(Out.Low, *Registers)) {
      if (To.IsHalf)
        New = Half(fromBits<float>(New)).Bits;
      New = (To.ExtendsSign ? SignExtend32(New, To.Width) << To.Shift : New << To.Shift & Field) |
            (To.KeepsRest ? Old & ~Field : 0);
    }
  }
  const bool IsWhole = Written == W.allLanes();
  if (!IsWhole)
    spread(Written, Out.Flags);
  for (unsigned Word = 0; Word < To.Words; ++Word) {
    const Lanes &New = Word == 0 ? Out.Low : Out.High;
    U32 *__restrict Old = Registers[Word].data();
    if (IsWhole)
      Registers[Word] = New;
    else
      for (unsigned L = 0; L < MaxLanes; ++L)
        Old[L] = (New[L] & Out.Flags[L]) | (Old[L] & ~Out.Flags[L]);
  }
}

void runVector(Wave &W, const Instruction &I) {
  LaneResults Out;
  const U64 Written = compute(W, I, I.Sources, Out);
  if (I.Op->SetsFlag)
    W.write(I.Flag, gather(Out.Flags) & Written);
  if (I.Op->Result.Bits != 0)
    writeResult(W, I.Result, Out, Written);
}

void runCompareIntoExec(Wave &W, const Instruction &I) {
  runVector(W, I);
  W.setPair(Exec, W.read(I.Flag));
}

/// Both operations read their sources before either writes.
void runDual(Wave &W, const Instruction &I) {
  LaneResults First;
  compute(W, I, I.Sources, First);
  runVector(W, *I.Partner);
  writeResult(W, I.Result, First, W.exec());
}

/// RDNA 3.5 and 4 have floating-point opcodes for scalars, which compute what one lane would.
void runAsOneLane(Wave &W, const Instruction &I) {
  LaneResults Out;
  compute(W, I, I.Sources, Out);
  if (I.Op->SetsFlag)
    W.S[Scc] = Out.Flags[0] & 1;
  else
    W.write(I.Result, Out.Low[0]);
}

/// M0 is added to the number of the source's register, or to that of the result's.
template <bool MovesResult> void moveRelative(Wave &W, const Instruction &I) {
  Operand From = I.Sources[0];
  Operand To = I.Result;
  Operand &Moved = MovesResult ? To : From;
  Moved.Index = U64{Moved.Index} + W.S[M0] < W.Group->Registers[0] ? Moved.Index + W.S[M0] : 0;
  LaneResults Out;
  writeResult(W, To, Out, compute(W, I, From, Out));
}

void runPacked(Wave &W, const Instruction &I) {
  LaneResults Out;
  LaneResults Upper;
  compute(W, I, I.Sources, Out);
  compute(W, I, I.Upper, Upper);
  if (I.Result.Words == 2)
    Out.High = Upper.Low;
  else
    for (auto [Both, Second] : zip(Out.Low, Upper.Low))
      Both |= Second << 16;
  writeResult(W, I.Result, Out, W.exec());
}

/// Narrows \p O to the lower or the upper of its two elements.
Operand element(Operand O, Type T, unsigned IsUpper) {
  if (T.Bits == 16)
    std::tie(O.Shift, O.Width) = std::pair(16 * IsUpper, 16);
  else if (O.Is == Operand::Scalar || O.Is == Operand::Vector)
    std::tie(O.Index, O.Words) = std::pair(O.Index + IsUpper, 1);
  else
    O.Bits >>= 32 * IsUpper;
  return O;
}

void bindPacked(Assembly &Text, Instruction &I) {
  const unsigned Lower = Text.takeList("op_sel", 0);
  const unsigned Upper = Text.takeList("op_sel_hi", ~0U);
  const unsigned NegatesLower = Text.takeList("neg_lo", 0);
  const unsigned NegatesUpper = Text.takeList("neg_hi", 0);
  I.Run = runPacked;
  for (const auto &[N, T] : enumerate(I.Op->Sources)) {
    I.Upper.push_back(element(I.Sources[N], T, Upper >> N & 1));
    I.Upper[N].Negates = (NegatesUpper >> N & 1) != 0;
    I.Sources[N] = element(I.Sources[N], T, Lower >> N & 1);
    I.Sources[N].Negates = (NegatesLower >> N & 1) != 0;
  }
  if (Text.Name == "v_pk_mov_b32")
    I.Upper[0] = element(typed(Text.next(), I.Op->Result), I.Op->Result, Lower >> 1 & 1);
}

/// A multiply-add on floats, of which the sources and the result may be halves.
void bindMixed(Assembly &Text, Instruction &I) {
  const unsigned Upper = Text.takeList("op_sel", 0);
  const unsigned Halves = Text.takeList("op_sel_hi", 0);
  for (unsigned N = 0; N < I.Op->Sources.size(); ++N) {
    if ((Halves >> N & 1) == 0)
      continue;
    I.Sources[N] =
        element(typed(Text.Operands[N + 1], typeOf<Half>()), typeOf<Half>(), Upper >> N & 1);
    I.Sources[N].IsHalf = true;
  }
  if (Text.Name.ends_with("_f16")) {
    I.Result = element(I.Result, typeOf<Half>(), Text.Name.contains("mixhi") ? 1 : 0);
    I.Result.IsHalf = I.Result.KeepsRest = true;
  }
}

/// The parts of words that op_sel or SDWA choose.
void bindParts(Assembly &Text, Instruction &I) {
  const size_t Count = I.Op->Sources.size();
  unsigned Upper = Text.Name.starts_with("v_dot") ? 0 : Text.takeList("op_sel", 0);
  // Where registers are named by their halves, op_sel only repeats that.
  if (any_of(Text.Operands, [](const Operand &O) { return O.Width == 16; }))
    Upper = 0;
  if (Text.Name == "s_cvt_hi_f32_f16")
    Upper = 1;
  for (const auto &[N, T] : enumerate(I.Op->Sources))
    if (T.Bits == 16 && (Upper >> N & 1) != 0)
      I.Sources[N] = element(I.Sources[N], T, 1);
  if (const int32_t Byte = Text.takeNumber("byte_sel"); Byte != 0)
    std::tie(I.Sources[0].Shift, I.Sources[0].Width) = std::pair(8 * Byte, 8);
  // On gfx9, only the 16-bit opcodes with three sources keep the other half, and those for bytes.
  if (I.Op->Result.Bits == 16 && I.Result.Width == 32 &&
      !is_contained(make_first_range(Text.Modifiers), "dst_sel") &&
      (Text.Set.KeepsOtherHalf || Text.Name.ends_with("8_f32") ||
       (Count == 3 && !Text.Name.contains("legacy"))))
    I.Result = element(I.Result, I.Op->Result, Upper >> Count & 1);
  I.Result.KeepsRest = true;
  for (auto [Modifier, O] : {std::pair{"dst_sel", &I.Result}, std::pair{"src0_sel", &I.Sources[0]},
                             std::pair{"src1_sel", &I.Sources[1]}}) {
    if (const StringRef Part = Text.take(Modifier).value_or("DWORD"); Part != "DWORD") {
      O->Width = Part.starts_with("BYTE") ? 8 : 16;
      O->Shift = (Part.back() - '0') * O->Width;
    }
  }
  if (const std::optional<StringRef> Rest = Text.take("dst_unused")) {
    I.Result.KeepsRest = Rest == "UNUSED_PRESERVE";
    I.Result.ExtendsSign = Rest == "UNUSED_SEXT";
  }
}

/// \p Unwritten gets the source that the assembly leaves out, if it is not the result or VCC.
const Opcode *findOpcode(Assembly &Text, std::optional<Operand> &Unwritten) {
  static const OpcodeTable &Table = *[] {
    auto *T = new OpcodeTable;
    addIntegerOpcodes(*T);
    addFloatOpcodes(*T);
    return T;
  }();
  StringRef Name = Text.Name.drop_front(2);
  Name.consume_front("s_");
  Name.consume_front("pk_");
  const auto [First, Rest] = Name.split('_');
  const auto [Second, Last] = Rest.split('_');
  if (Name.starts_with("cmp")) {
    Unwritten = outcomesOf(Second);
    return Table.find(Unwritten ? "cmp_" + Last : "cmp_" + Rest);
  }
  if (Name.starts_with("mbcnt"))
    Unwritten = {Operand::Vector, LaneIds};
  // The modifier that would negate a source says that its fields have a sign.
  if (Name.contains("_iu"))
    Unwritten = {.Is = Operand::Inline, .Bits = Text.takeList("neg_lo", 0)};
  if (First == "bitop3")
    Unwritten = {.Is = Operand::Inline, .Bits = static_cast<U64>(Text.takeNumber("bitop3"))};
  if (const size_t At = Name.find('8') + 1;
      Text.Set.HasFnuzBytes && (Name.contains("_fp8") || Name.contains("_bf8")))
    return Table.find(Name.take_front(At) + "z" + Name.drop_front(At));
  if (Second.starts_with("mix"))
    return Table.find(First + "_f32");
  const Opcode *Op =
      Table.find(Second == "legacy" && Last.ends_with("16") ? First + "_" + Last : Twine(Name));
  return Op && !Op->Result.IsFloat && Text.take("clamp") ? Table.find(Name + "_clamp") : Op;
}

} // namespace

void pair(Instruction &First, Instruction Second) {
  First.Registers = Second.Registers;
  First.Partner = std::make_unique<Instruction>(std::move(Second));
  First.Run = runDual;
}

bool bindVector(Assembly &Text, Instruction &I) {
  std::optional<Operand> Unwritten;
  const bool IsScalar = Text.Name.starts_with("s_");
  I.Op = Text.Name.starts_with("v_") || (IsScalar && Text.Name.contains("_f"))
             ? findOpcode(Text, Unwritten)
             : nullptr;
  if (!I.Op)
    return false;
  const bool WritesExec = Text.Name.starts_with("v_cmpx");
  I.Class = IsScalar ? Executed::Scalar : Executed::Vector;
  I.Run = IsScalar || Text.Name.starts_with("v_s_") ? runAsOneLane
          : WritesExec                              ? runCompareIntoExec
          : Text.Name == "v_movrels_b32"            ? moveRelative<false>
          : Text.Name == "v_movreld_b32"            ? moveRelative<true>
                                                    : runVector;
  if (I.Op->Result.Bits != 0)
    I.Result = Text.next();
  if (I.Op->SetsFlag && !IsScalar)
    I.Flag = WritesExec && Text.Set.ComparesOnlyIntoExec ? Operand{Operand::Scalar, Exec, 2}
                                                         : Text.next();
  for (auto [T, O] : zip(I.Op->Sources, I.Sources))
    if (O = typed(Text.next(), T); O.Is == Operand::Absent)
      O = Unwritten.value_or(T.Bits == 1 ? Operand{Operand::Scalar, Vcc, 2} : I.Result);
  if (I.Op->Result.IsFloat) {
    I.Clamps = Text.take("clamp").has_value();
    I.Scale = Text.take("div") ? 0.5F : static_cast<float>(std::max(Text.takeNumber("mul"), 1));
  }
  I.Shuffle = takeShuffle(Text);
  if (Text.Name.starts_with("v_pk_"))
    bindPacked(Text, I);
  else if (Text.Name.contains("_mix"))
    bindMixed(Text, I);
  else
    bindParts(Text, I);
  return true;
}

} // namespace gridfold::waves
