/// \file
/// Loads, stores and atomic operations. Each lane's address is first made a flat one, in which the
/// upper word tells LDS, scratch and the launch's own blocks from the memory of this process.

#include "Decoder.h"
#include "Image.h"
#include "Opcode.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

/// The sources of an access. A buffer's resource is in the instruction's Flag.
enum : uint8_t { LaneAddress, Base, Data, SecondData };

/// Where an access goes that the hardware drops: a read gives \p Fill, and a write is lost.
uint8_t *nowhere(U32 Fill) {
  thread_local std::array<U32, 16> Words;
  Words.fill(Fill);
  return reinterpret_cast<uint8_t *>(Words.data());
}

[[noreturn]] void badAddress(const Instruction &I, U64 Address) {
  if (Hi_32(Address) >> 8 == Poison >> 8 || Lo_32(Address) == Poison)
    abandonRun(RunResult::Violation, Twine(I.Name) + " takes its address from a register or a "
                                                     "hidden argument that the kernel gave up");
  abandonRun(RunResult::Crashed,
             "it crashes: " + Twine(I.Name) + " at 0x" + Twine::utohexstr(Address));
}

uint8_t *inLaunchBlock(ArrayRef<uint8_t> Bytes, StringRef What, const Instruction &I, U32 Offset) {
  // The compiler widens a load as far as the block's alignment makes that safe, and drops the rest.
  constexpr unsigned Alignment = 16;
  if (Offset >= Bytes.size() ||
      Offset + I.Bytes > alignTo(Bytes.size(), I.Bytes < Alignment ? 1 : Alignment))
    abandonRun(RunResult::Violation, "it reads " + Twine(unsigned{I.Bytes}) + " bytes at offset " +
                                         Twine(Offset) + " of its " + What + " of " +
                                         Twine(Bytes.size()) + " bytes");
  return const_cast<uint8_t *>(&Bytes[Offset]);
}

uint8_t *inAperture(Wave &W, const Instruction &I, unsigned Lane, U64 Address) {
  Block &B = *W.Group;
  const U32 Offset = Lo_32(Address);
  const bool IsReadOnly = I.Sources[Data].Is == Operand::Absent;
  switch (static_cast<Aperture>(Hi_32(Address))) {
  case Aperture::Scratch:
    if (I.In == Instruction::Global)
      break;
    if (I.In != Instruction::Buffer && W.pair(FlatScratch) != W.ScratchBase)
      abandonRun(RunResult::Violation, Twine(I.Name) + " uses flat scratch, which was not set up");
    if (U64{Offset} + I.Bytes <= B.ScratchBytes)
      return &W.Scratch[size_t{Lane} * B.ScratchBytes + Offset];
    if (!IsReadOnly)
      noteFault("it writes past the end of its scratch");
    return nowhere(Poison);
  case Aperture::Lds:
    if (I.In != Instruction::Global)
      return nowhere(0);
    break;
  case Aperture::Arguments:
    if (IsReadOnly)
      return inLaunchBlock(B.Arguments, "argument block", I, Offset);
    break;
  case Aperture::Packet:
    if (IsReadOnly)
      return inLaunchBlock(B.Packet, "dispatch packet", I, Offset);
    break;
  case Aperture::Image:
    if (uint8_t *Bytes = B.Code->bytesAt(Address, I.Bytes))
      return Bytes;
    break;
  case Aperture::Dropped:
    return nowhere(0);
  case Aperture::Service:
    abandonRun(RunResult::Unsupported, "unsupported: the queue, the heap or a grid-wide barrier");
  }
  badAddress(I, Address);
}

[[gnu::always_inline]] inline uint8_t *locate(Wave &W, const Instruction &I, unsigned Lane,
                                              U64 Address) {
  if (!isInAperture(Address))
    return bit_cast<uint8_t *>(Address);
  std::vector<uint8_t> &Lds = W.Group->Lds;
  if (const U64 Offset = Address - addressIn(Aperture::Lds);
      Offset < Lds.size() && Offset + I.Bytes <= Lds.size() && I.In != Instruction::Global)
    return &Lds[Offset];
  return inAperture(W, I, Lane, Address);
}

using Addresses = std::array<U64, MaxLanes>;

/// In the resource for scratch, each lane has its own words, and the scalar offset counts the bytes
/// of all lanes. Any other resource is taken as plain bytes with a length.
void addressesInBuffer(const Wave &W, const Instruction &I, Addresses &At) {
  const U64 Start = W.pair(I.Flag.Index) & maxUIntN(48);
  const U32 Offset = W.read(I.Sources[Base]);
  const bool IsScratch = W.S[I.Flag.Index + 1] >> 16 != 0;
  if (IsScratch && Start != W.ScratchBase)
    abandonRun(RunResult::Violation, Twine(I.Name) + " uses a scratch buffer that was not set up");
  for (U64 &Address : At)
    Address = IsScratch ? addressIn(Aperture::Scratch) + Lo_32(Address + Offset / W.Size)
              : U64{Lo_32(Address)} + I.Bytes <= W.S[I.Flag.Index + 2]
                  ? Start + Offset + Lo_32(Address)
                  : addressIn(Aperture::Dropped);
}

Addresses addressesOf(const Wave &W, const Instruction &I, unsigned Part) {
  static constexpr Lanes Zeros{};
  const Operand &Own = I.Sources[LaneAddress];
  const Lanes &Low = Own.Is == Operand::Vector ? W.V[Own.Index] : Zeros;
  const Lanes &High = Own.Words == 2 ? W.V[Own.Index + 1] : Zeros;
  const U64 Common = (I.In == Instruction::Buffer ? 0 : W.read(I.Sources[Base])) + I.Offsets[Part];
  Addresses At;
  if (I.In == Instruction::Lds || I.In == Instruction::Scratch) {
    const U64 Start = addressIn(I.In == Instruction::Lds ? Aperture::Lds : Aperture::Scratch);
    for (unsigned L = 0; L < MaxLanes; ++L)
      At[L] = Make_64(Hi_32(Start), Low[L] + Lo_32(Common));
    return At;
  }
  for (unsigned L = 0; L < MaxLanes; ++L)
    At[L] = Make_64(High[L], Low[L]) + Common;
  if (I.In == Instruction::Buffer)
    addressesInBuffer(W, I, At);
  return At;
}

/// A flat or buffer access counts for the memory that its first lane reaches.
void reclassify(Wave &W, const Instruction &I, const Addresses &At) {
  const auto Where = static_cast<Aperture>(Hi_32(At[countr_zero(W.exec()) % MaxLanes]));
  if (Where != Aperture::Scratch && Where != Aperture::Lds)
    return;
  --W.Group->Counts.ByClass[I.Class];
  ++W.Group->Counts.ByClass[Where == Aperture::Lds ? Executed::Lds : Executed::Scratch];
}

void watchLane(Wave &W, const Access &A, U64 Address, const Instruction &I, Region &Fine) {
  Block &B = *W.Group;
  const auto Stray = [&](StringRef Object, uint64_t Size) {
    B.Watch->report(faults::OutOfBounds, A, nullptr,
                    [&] { return describeStray(A, static_cast<I32>(Address), Object, Size); });
  };
  // The compiler widens a load as far as it knows its alignment to make that safe.
  if (!isInAperture(Address))
    Fine = B.Watch->checkGlobal(A, Address, A.Writes ? 1 : bit_ceil(A.Bytes), 0);
  else if (static_cast<Aperture>(Hi_32(Address)) == Aperture::Scratch &&
           Lo_32(Address) + A.Bytes > B.ScratchBytes)
    Stray("its scratch", B.ScratchBytes);
  else if (static_cast<Aperture>(Hi_32(Address)) != Aperture::Lds)
    return;
  else if (Lo_32(Address) + A.Bytes > B.Lds.size())
    Stray("the block's LDS", B.Lds.size());
  else if (B.Watch->FollowsLds && (!A.Writes || I.Op))
    B.Watch->readLds(A, Lo_32(Address));
}

/// Before an access.
void watch(Wave &W, const Instruction &I, const Addresses &At, bool Writes) {
  if (!W.Group->Watch)
    return;
  if (W.exec() != 0 && (I.In == Instruction::Lds ||
                        (Writes && I.In != Instruction::Scratch && I.In != Instruction::Buffer)))
    W.Last = &I;
  Region Fine;
  if (I.In == Instruction::Lds && !W.Group->Watch->FollowsLds)
    Fine = {addressIn(Aperture::Lds), W.Group->Lds.size()};
  forEachLane(W.exec(), [&](unsigned L) {
    if (!Fine.holds(At[L], I.Bytes))
      watchLane(W, {&I, W.FirstThread + L, I.Bytes, Writes, I.Op != nullptr}, At[L], I, Fine);
  });
}

/// After a store.
void watchWritten(Wave &W, const Instruction &I, const Addresses &At) {
  const Region Lds{addressIn(Aperture::Lds), W.Group->Lds.size()};
  if (W.Group->Watch && W.Group->Watch->FollowsLds)
    forEachLane(W.exec(), [&](unsigned L) {
      if (Lds.holds(At[L], I.Bytes))
        W.Group->Watch->wroteLds({&I, W.FirstThread + L, I.Bytes, true, I.Op != nullptr},
                                 Lo_32(At[L]));
    });
}

/// The inner loops of tiled kernels are mostly this: every lane reads whole words inside the LDS.
/// False if it is another load.
template <unsigned Words>
bool loadWholeWave(const Wave &W, const Instruction &I, const Addresses &At, Lanes *__restrict To) {
  if (I.In != Instruction::Lds || W.exec() != W.allLanes())
    return false;
  const ArrayRef<uint8_t> Lds = W.Group->Lds;
  const unsigned Count = W.Size;
#pragma GCC unroll 4
  for (unsigned L = 0; L < Count; ++L) {
    if (Lo_32(At[L]) + Words * sizeof(U32) > Lds.size())
      return false;
    for (unsigned Word = 0; Word < Words; ++Word)
      std::memcpy(&To[Word][L], &Lds[Lo_32(At[L]) + Word * sizeof(U32)], sizeof(U32));
  }
  return true;
}

template <unsigned Bytes> void load(Wave &W, const Instruction &I) {
  constexpr unsigned Words = (Bytes + 3) / 4;
  // The result may take the place of the address.
  std::array<Addresses, 2> At;
  for (unsigned Part = 0; Part < I.Parts; ++Part)
    At[Part] = addressesOf(W, I, Part);
  reclassify(W, I, At[0]);
  for (unsigned Part = 0; Part < I.Parts; ++Part) {
    watch(W, I, At[Part], /*Writes=*/false);
    Lanes *To = &W.V[I.Result.Index + Part * Words];
    if (Bytes >= 4 && loadWholeWave<Words>(W, I, At[Part], To))
      continue;
    forEachLane(W.exec(), [&](unsigned L) {
      std::array<U32, Words> Read{};
      std::memcpy(Read.data(), locate(W, I, L, At[Part][L]), Bytes);
      if constexpr (Bytes < 4) {
        const U32 Field = maskTrailingOnes<U32>(I.Result.Width) << I.Result.Shift;
        const U32 Value = I.Result.ExtendsSign ? SignExtend32<8 * Bytes>(Read[0]) : Read[0];
        Read[0] = (Value << I.Result.Shift & Field) | ((*To)[L] & ~Field);
      }
      for (unsigned Word = 0; Word < Words; ++Word)
        To[Word][L] = Read[Word];
    });
  }
}

template <unsigned Bytes> void store(Wave &W, const Instruction &I) {
  for (unsigned Part = 0; Part < I.Parts; ++Part) {
    const Addresses At = addressesOf(W, I, Part);
    if (Part == 0)
      reclassify(W, I, At);
    watch(W, I, At, /*Writes=*/true);
    const Operand &From = I.Sources[Data + Part];
    forEachLane(W.exec(), [&](unsigned L) {
      std::array<U32, (Bytes + 3) / 4> Written;
      for (unsigned Word = 0; Word < Written.size(); ++Word)
        Written[Word] = W.V[From.Index + Word][L] >> From.Shift;
      std::memcpy(locate(W, I, L, At[L]), Written.data(), Bytes);
    });
    watchWritten(W, I, At);
  }
}

/// Blocks that use these on global memory run one at a time.
void runAtomic(Wave &W, const Instruction &I) {
  const Addresses At = addressesOf(W, I, 0);
  reclassify(W, I, At);
  watch(W, I, At, /*Writes=*/true);
  forEachLane(W.exec(), [&](unsigned L) {
    uint8_t *Bytes = locate(W, I, L, At[L]);
    U64 Old = 0;
    std::memcpy(&Old, Bytes, I.Bytes);
    const U64 New =
        I.Op->OnScalars({Old, W.read(I.Sources[Data], L), W.read(I.Sources[SecondData], L)}).Value;
    std::memcpy(Bytes, &New, I.Bytes);
    for (unsigned Word = 0; I.Result.Is == Operand::Vector && Word < I.Result.Words; ++Word)
      W.V[I.Result.Index + Word][L] = Old >> 32 * Word;
  });
  watchWritten(W, I, At);
}

void loadScalars(Wave &W, const Instruction &I) {
  const U64 Address = W.read(I.Sources[Base]) + W.read(I.Sources[LaneAddress]) + I.Offsets[0];
  // It may be widened further than a vector load, and runs even with every lane off.
  if (W.Group->Watch && !isInAperture(Address) && W.exec() != 0)
    W.Group->Watch->checkGlobal(
        {&I, W.FirstThread + countr_zero(W.exec()), std::min<U64>(I.Bytes, 4)}, Address, 4, 0);
  U32 &First = W.S[I.Result.Index] = 0;
  std::memcpy(&First, locate(W, I, 0, alignDown(Address, std::min<U64>(I.Bytes, 4))), I.Bytes);
  if (I.Result.ExtendsSign)
    First = SignExtend32(First, 8 * I.Bytes);
}

/// The first name of each is gfx9's for global memory.
template <typename U, typename F> void addAtomics(OpcodeTable &T, StringRef Suffix) {
  using I = std::make_signed_t<U>;
  T.Suffix = Suffix;
  T.scalar("swap# swap_b# wrxchg_b#", [](U, U A) { return A; });
  T.scalar("cmpswap# cmpswap_b# cmpstore_b# cmpstore_f#",
           [](U Old, U A, U If) { return Old == If ? A : Old; });
  T.scalar("cmpst_b#", [](U Old, U If, U A) { return Old == If ? A : Old; });
  T.scalar("add# add_u#", [](U Old, U A) -> U { return Old + A; });
  T.scalar("sub# sub_u#", [](U Old, U A) -> U { return Old - A; });
  T.scalar("smin# min_i#", [](I Old, I A) { return std::min(Old, A); });
  T.scalar("smax# max_i#", [](I Old, I A) { return std::max(Old, A); });
  T.scalar("umin# min_u#", [](U Old, U A) { return std::min(Old, A); });
  T.scalar("umax# max_u#", [](U Old, U A) { return std::max(Old, A); });
  T.scalar("and# and_b#", [](U Old, U A) -> U { return Old & A; });
  T.scalar("or# or_b#", [](U Old, U A) -> U { return Old | A; });
  T.scalar("xor# xor_b#", [](U Old, U A) -> U { return Old ^ A; });
  T.scalar("inc# inc_u#", [](U Old, U A) -> U { return Old >= A ? 0 : Old + 1; });
  T.scalar("dec# dec_u#", [](U Old, U A) -> U { return Old == 0 || Old > A ? A : Old - 1; });
  T.scalar("add_f#", [](F Old, F A) { return Old + A; });
  T.scalar("fmin# min_f#", [](F Old, F A) { return lesser(Old, A); });
  T.scalar("fmax# max_f#", [](F Old, F A) { return greater(Old, A); });
}

bool bindAtomic(StringRef Operation, Instruction &I) {
  static const OpcodeTable &Table = *[] {
    auto *T = new OpcodeTable;
    addAtomics<U32, float>(*T, "32");
    addAtomics<U64, double>(*T, "64");
    T->scalar("pk_add_f16", [](U32 Old, U32 A) {
      return Half(fromBits<Half>(Old) + fromBits<Half>(A)).Bits |
             U32{Half(fromBits<Half>(Old >> 16) + fromBits<Half>(A >> 16)).Bits} << 16;
    });
    T->scalar("pk_add_bf16", [](U32 Old, U32 A) {
      return brainOf(fromBits<float>(Old << 16) + fromBits<float>(A << 16)) |
             brainOf(fromBits<float>(Old >> 16 << 16) + fromBits<float>(A >> 16 << 16)) << 16;
    });
    return T;
  }();
  const StringRef Width = Operation.consume_back("_x2") ? "64"
                          : Operation.contains('_')     ? ""
                                                        : "32";
  const auto [Before, After] = Operation.split("_rtn");
  I.Op = Table.find(Before + After + Width);
  if (!I.Op)
    return false;
  I.Run = runAtomic;
  I.Bytes = I.Op->Result.Bits / 8;
  if (Operand &Both = I.Sources[Data]; Operation.starts_with("cmpswap")) {
    Both.Words /= 2;
    I.Sources[SecondData] = {Operand::Vector, static_cast<U16>(Both.Index + Both.Words),
                             Both.Words};
  }
  return true;
}

/// \p Element is such as "dwordx2", "b64", "sbyte_d16_hi" or "d16_hi_i8".
bool bindTransfer(StringRef Element, bool Loads, Instruction &I) {
  Operand &Value = Loads ? I.Result : I.Sources[Data];
  Value.Shift = Element.contains("_hi") ? 16 : 0;
  Value.Width = Element.contains("d16") ? 16 : 32;
  Element = Element.starts_with("d16") ? Element.rsplit('_').second : Element.split('_').first;
  Value.ExtendsSign = is_contained({"sbyte", "sshort", "i8", "i16"}, Element);
  auto Bind = [&]<unsigned Bytes>(std::integral_constant<unsigned, Bytes>, StringRef Names) {
    if (!is_contained(split(Names, ' '), Element))
      return false;
    I.Bytes = Bytes;
    I.Run = Loads ? load<Bytes> : store<Bytes>;
    return true;
  };
  return Bind(std::integral_constant<unsigned, 1>(), "byte ubyte sbyte b8 u8 i8") ||
         Bind(std::integral_constant<unsigned, 2>(), "short ushort sshort b16 u16 i16") ||
         Bind(std::integral_constant<unsigned, 4>(), "dword b32") ||
         Bind(std::integral_constant<unsigned, 8>(), "dwordx2 b64") ||
         Bind(std::integral_constant<unsigned, 12>(), "dwordx3 b96") ||
         Bind(std::integral_constant<unsigned, 16>(), "dwordx4 b128");
}

bool bindLds(StringRef Name, Assembly &Text, Instruction &I) {
  const bool Loads = Name.consume_front("read");
  if (Loads || Name.contains("_rtn"))
    I.Result = Text.next();
  I.Sources = {Text.next(), Operand(), Text.next(), Text.next()};
  if (!Loads && !Name.consume_front("write"))
    return bindAtomic(Name, I);
  I.Parts = Name.consume_front("2") ? 2 : 1;
  const int Stride = Name.consume_front("st64") ? 64 : 1;
  if (!bindTransfer(Name.drop_front(), Loads, I))
    return false;
  if (I.Parts == 2)
    I.Offsets = {Text.takeNumber("offset0") * Stride * I.Bytes,
                 Text.takeNumber("offset1") * Stride * I.Bytes};
  return true;
}

} // namespace

bool bindMemory(Assembly &Text, Instruction &I) {
  const auto [Family, Name] = Text.Name.split('_');
  const auto [Action, Rest] = Name.split('_');
  const auto In = StringSwitch<std::optional<Instruction::Space>>(Family)
                      .Case("global", Instruction::Global)
                      .Case("flat", Instruction::Flat)
                      .Case("ds", Instruction::Lds)
                      .Case("scratch", Instruction::Scratch)
                      .Case("buffer", Instruction::Buffer)
                      .Default(std::nullopt);
  if (!In && !Text.Name.starts_with("s_load_"))
    return false;
  I.In = In.value_or(Instruction::Global);
  I.Class = Executed::Memory;
  I.Offsets[0] = Text.takeNumber("offset");
  const bool Returns = Text.take("glc").has_value() || Text.take("sc0").has_value() ||
                       Text.take("th").value_or("").ends_with("RETURN");
  for (const StringRef Hint : {"slc", "dlc", "scc", "sc1", "nt", "scope", "offen"})
    Text.take(Hint);
  if (!In) {
    I.Result = Text.next();
    I.Sources[Base] = Text.next();
    I.Sources[LaneAddress] = Text.next();
    I.Bytes = Rest == "u8" || Rest == "i8"     ? 1
              : Rest == "u16" || Rest == "i16" ? 2
                                               : I.Result.Words * sizeof(U32);
    I.Result.ExtendsSign = Rest.starts_with("i");
    I.Run = loadScalars;
    return true;
  }
  if (In == Instruction::Lds)
    return bindLds(Name, Text, I);
  const bool Loads = Action == "load";
  if (Text.Operands.empty()) {
    I.Run = [](Wave &, const Instruction &) {}; // It controls a cache.
  } else if (In == Instruction::Buffer) {
    const Operand Value = Text.next();
    I.Sources = {Text.next(), Operand(), Loads ? Operand() : Value};
    I.Flag = Text.next();
    I.Sources[Base] = Text.next();
    I.Result = Loads || Returns ? Value : Operand();
    if (Rest.starts_with("cmpswap"))
      I.Result.Words /= 2;
  } else {
    I.Result = Loads || (Action == "atomic" && Returns) ? Text.next() : Operand();
    I.Sources = {Text.next(), Operand(), Loads ? Operand() : Text.next()};
    I.Sources[Base] = Text.next();
  }
  return I.Run || (Action == "atomic" ? bindAtomic(Rest, I) : bindTransfer(Rest, Loads, I));
}

} // namespace gridfold::waves
