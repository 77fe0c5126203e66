/// \file
/// The scalar opcodes: arithmetic, branches, and the wave's own state.

#include "Decoder.h"
#include "Image.h"
#include "Opcode.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

/// Most opcodes say in SCC whether their result is not zero.
template <typename T> Flagged<T> tested(T Value) { return {Value, Value != 0}; }
Flagged<U32> withCarry(U64 Wide) { return {Lo_32(Wide), Hi_32(Wide) != 0}; }
Flagged<U32> withOverflow(I64 Wide) { return {Lo_32(Wide), !isInt<32>(Wide)}; }

template <typename U> void addOfWidth(OpcodeTable &T, StringRef Suffix) {
  using I = std::make_signed_t<U>;
  constexpr U32 Last = 8 * sizeof(U) - 1;
  T.Suffix = Suffix;
  T.scalar("mov_b# movk_i#", [](U A) { return A; });
  T.scalar("cmov_b# cmovk_i# cselect_b#", [](U A, U B, bool C) { return C ? A : B; });
  T.scalar("not_b#", [](U A) { return tested<U>(~A); });
  T.scalar("and_b#", [](U A, U B) { return tested<U>(A & B); });
  T.scalar("or_b#", [](U A, U B) { return tested<U>(A | B); });
  T.scalar("xor_b#", [](U A, U B) { return tested<U>(A ^ B); });
  T.scalar("andn1_b#", [](U A, U B) { return tested<U>(~A & B); });
  T.scalar("andn2_b#", [](U A, U B) { return tested<U>(A & ~B); });
  T.scalar("orn1_b#", [](U A, U B) { return tested<U>(~A | B); });
  T.scalar("orn2_b#", [](U A, U B) { return tested<U>(A | ~B); });
  T.scalar("nand_b#", [](U A, U B) { return tested<U>(~(A & B)); });
  T.scalar("nor_b#", [](U A, U B) { return tested<U>(~(A | B)); });
  T.scalar("xnor_b#", [](U A, U B) { return tested<U>(~(A ^ B)); });
  T.scalar("lshl_b#", [](U A, U32 N) { return tested<U>(A << (N & Last)); });
  T.scalar("lshr_b#", [](U A, U32 N) { return tested<U>(A >> (N & Last)); });
  T.scalar("ashr_i#", [](I A, U32 N) { return tested<I>(A >> (N & Last)); });
  T.scalar("bfm_b#", [](U32 N, U32 At) { return ((U{1} << (N & Last)) - 1) << (At & Last); });
  T.scalar("bfe_u#", [](U A, U32 B) { return tested(bitField(A, B & Last, B >> 16 & 127)); });
  T.scalar("bfe_i#", [](I A, U32 B) { return tested(bitField(A, B & Last, B >> 16 & 127)); });
  T.scalar("brev_b#", [](U A) { return reverseBits(A); });
  T.scalar("bcnt0_i32_b#", [](U A) { return tested(popcount<U>(~A)); });
  T.scalar("bcnt1_i32_b#", [](U A) { return tested(popcount(A)); });
  T.scalar("ff0_i32_b#", [](U A) { return position(U{~A}, countr_one(A)); });
  T.scalar("ff1_i32_b#", [](U A) { return position(A, countr_zero(A)); });
  T.scalar("flbit_i32_b#", [](U A) { return position(A, countl_zero(A)); });
  T.scalar(sizeof(U) == 4 ? "flbit_i32" : "flbit_i32_i64",
           [](I A) { return position(A ^ A >> Last, countl_zero<U>(A ^ A >> Last)); });
  T.scalar("bitset0_b#", [](U32 N, U Old) -> U { return Old & ~(U{1} << (N & Last)); });
  T.scalar("bitset1_b#", [](U32 N, U Old) -> U { return Old | U{1} << (N & Last); });
  T.scalar("bitcmp0_b#", [](U A, U32 N) { return (A >> (N & Last) & 1) == 0; });
  T.scalar("bitcmp1_b#", [](U A, U32 N) { return (A >> (N & Last) & 1) != 0; });
  T.scalar("cmp_u#", [](U A, U B, U32 Outcomes) { return compare(A, B, Outcomes); });
  T.scalar("cmp_i#", [](I A, I B, U32 Outcomes) { return compare(A, B, Outcomes); });
}

void addArithmetic(OpcodeTable &T) {
  T.scalar("add_u32", [](U32 A, U32 B) { return withCarry(U64{A} + B); });
  T.scalar("sub_u32", [](U32 A, U32 B) { return withCarry(U64{A} - B); });
  T.scalar("addc_u32", [](U32 A, U32 B, bool C) { return withCarry(U64{A} + B + U64{C}); });
  T.scalar("subb_u32", [](U32 A, U32 B, bool C) { return withCarry(U64{A} - B - U64{C}); });
  T.scalar("add_i32 addk_i32", [](I32 A, I32 B) { return withOverflow(I64{A} + B); });
  T.scalar("sub_i32", [](I32 A, I32 B) { return withOverflow(I64{A} - B); });
  T.scalar("add_u64", [](U64 A, U64 B) { return A + B; });
  T.scalar("sub_u64", [](U64 A, U64 B) { return A - B; });
  T.scalar("mul_u64", [](U64 A, U64 B) { return A * B; });
  T.scalar("mul_i32 mulk_i32", [](U32 A, U32 B) { return A * B; });
  T.scalar("mul_hi_u32", [](U32 A, U32 B) { return Hi_32(U64{A} * B); });
  T.scalar("mul_hi_i32", [](I32 A, I32 B) { return Hi_32(I64{A} * B); });
  T.scalar("min_u32", [](U32 A, U32 B) { return Flagged<U32>{std::min(A, B), A < B}; });
  T.scalar("min_i32", [](I32 A, I32 B) { return Flagged<I32>{std::min(A, B), A < B}; });
  T.scalar("max_u32", [](U32 A, U32 B) { return Flagged<U32>{std::max(A, B), A > B}; });
  T.scalar("max_i32", [](I32 A, I32 B) { return Flagged<I32>{std::max(A, B), A > B}; });
  T.scalar("abs_i32", [](I32 A) { return tested(Lo_32(std::abs(I64{A}))); });
  T.scalar("absdiff_i32",
           [](U32 A, U32 B) { return tested(Lo_32(std::abs(SignExtend64<32>(A - B)))); });
  T.scalar("sext_i32_i8", [](U32 A) { return SignExtend32<8>(A); });
  T.scalar("sext_i32_i16", [](U32 A) { return SignExtend32<16>(A); });
  T.scalar("lshl1_add_u32", [](U32 A, U32 B) { return withCarry((U64{A} << 1) + B); });
  T.scalar("lshl2_add_u32", [](U32 A, U32 B) { return withCarry((U64{A} << 2) + B); });
  T.scalar("lshl3_add_u32", [](U32 A, U32 B) { return withCarry((U64{A} << 3) + B); });
  T.scalar("lshl4_add_u32", [](U32 A, U32 B) { return withCarry((U64{A} << 4) + B); });
  T.scalar("pack_ll_b32_b16", [](U32 A, U32 B) { return (A & 0xFFFF) | B << 16; });
  T.scalar("pack_lh_b32_b16", [](U32 A, U32 B) { return (A & 0xFFFF) | (B & 0xFFFF0000); });
  T.scalar("pack_hl_b32_b16", [](U32 A, U32 B) { return A >> 16 | B << 16; });
  T.scalar("pack_hh_b32_b16", [](U32 A, U32 B) { return A >> 16 | (B & 0xFFFF0000); });
}

void runScalar(Wave &W, const Instruction &I) {
  const auto [Value, Flag] =
      I.Op->OnScalars({W.read(I.Sources[0]), W.read(I.Sources[1]), W.read(I.Sources[2])});
  if (I.Op->Result.Bits != 0)
    W.write(I.Result, Value);
  if (I.Op->SetsFlag)
    W.S[Scc] = Flag ? 1 : 0;
}

void runAndSaveExec(Wave &W, const Instruction &I) {
  const auto [Value, Flag] = I.Op->OnScalars({W.read(I.Sources[0]), W.exec()});
  W.write(I.Result, W.exec());
  W.setPair(Exec, Value);
  W.S[Scc] = Flag ? 1 : 0;
}

template <unsigned Register, bool IfZero> void branch(Wave &W, const Instruction &I) {
  if (((Register == Scc ? W.S[Scc] : W.pair(Register) & W.allLanes()) == 0) == IfZero)
    W.Next = I.Target;
}

void jump(Wave &W, U64 Address) {
  W.Next = W.Group->Code->instructionAt(Address);
  if (!W.Next)
    abandonRun(RunResult::Crashed, "it crashes: it jumps to 0x" + Twine::utohexstr(Address));
}

void call(Wave &W, const Instruction &I) {
  jump(W, W.read(I.Sources[1]));
  W.write(I.Sources[0], I.Address + sizeof I.Word);
}

/// The bits of the mode that s_getreg or s_setreg names.
U32 modeField(const Instruction &I) {
  if (I.Word % 64 != 1)
    abandonRun(RunResult::Unsupported,
               "unsupported: " + Twine(I.Name) + " of a register other than MODE");
  return maskTrailingOnes<U32>((I.Word >> 11 & 31) + 1) << (I.Word >> 6 & 31);
}

void getMode(Wave &W, const Instruction &I) {
  W.write(I.Sources[0], (W.Mode & modeField(I)) >> countr_zero(modeField(I)));
}

void setMode(Wave &W, const Instruction &I) {
  // On RDNA 1 and 2, these two whole registers are the address of flat scratch.
  if (const U32 Part = (I.Word & 0xFFFF) - (31 << 11 | 20); Part < 2) {
    W.S[FlatScratch + Part] = W.read(I.Sources[0]);
    return;
  }
  const U32 Field = modeField(I);
  W.Mode = (W.Mode & ~Field) | (W.read(I.Sources[0]) << countr_zero(Field) & Field);
  if (W.Mode % 16 != 0)
    abandonRun(RunResult::Unsupported, "unsupported: a rounding mode other than to nearest");
}

void startIndexing(Wave &W, const Instruction &I) {
  W.IsIndexing = true;
  W.S[M0] = (W.S[M0] & ~0xF0FFU) | (W.read(I.Sources[0]) & 0xFF) | (I.Word >> 8 & 15) << 12;
}

/// The SGPR that M0 is added to.
unsigned relative(const Wave &W, const Operand &O) {
  return U64{O.Index} + W.S[M0] + O.Words <= W.Group->Registers[2] ? O.Index + W.S[M0] : 0;
}

void readRelative(Wave &W, const Instruction &I) {
  W.write(I.Sources[0], W.pair(relative(W, I.Sources[1])));
}

void writeRelative(Wave &W, const Instruction &I) {
  Operand To = I.Sources[0];
  To.Index = relative(W, To);
  W.write(To, W.read(I.Sources[1]));
}

/// Instructions finish one at a time here, so waits and cache controls have nothing to do.
using Args = const Instruction &;
constexpr std::array<std::pair<StringLiteral, void (*)(Wave &, Args)>, 22> Controls{{
    {"s_nop v_nop s_waitcnt s_setprio s_sendmsg s_icache_inv s_dcache_inv s_dcache_wb s_gl1_inv "
     "s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_lgkmcnt s_waitcnt_depctr s_wait_alu s_wait_idle "
     "s_wait_loadcnt s_wait_storecnt s_wait_dscnt s_wait_kmcnt s_wait_samplecnt s_wait_bvhcnt "
     "s_wait_expcnt s_wait_loadcnt_dscnt s_wait_storecnt_dscnt s_delay_alu s_clause "
     "s_inst_prefetch s_set_inst_prefetch_distance s_barrier_signal",
     [](Wave &, Args) {}},
    {"s_denorm_mode", [](Wave &W, Args I) { W.Mode = (W.Mode & ~0xF0U) | I.Word % 16 << 4; }},
    {"s_sleep", [](Wave &, Args) { serveHostcall(); }},
    {"s_endpgm", [](Wave &W, Args) { W.State = Wave::Done; }},
    {"s_barrier", [](Wave &W, Args) { W.State = Wave::AtBarrier; }},
    {"s_trap", [](Wave &, Args) { abandonRun(RunResult::Trapped, "it traps"); }},
    {"s_branch", [](Wave &W, Args I) { W.Next = I.Target; }},
    {"s_cbranch_scc0", branch<Scc, true>},
    {"s_cbranch_scc1", branch<Scc, false>},
    {"s_cbranch_vccz", branch<Vcc, true>},
    {"s_cbranch_vccnz", branch<Vcc, false>},
    {"s_cbranch_execz", branch<Exec, true>},
    {"s_cbranch_execnz", branch<Exec, false>},
    // The image may put a distance in the second source, which the assembly does not have.
    {"s_getpc_b64",
     [](Wave &W, Args I) { W.write(I.Sources[0], I.Address + sizeof I.Word + I.Sources[1].Bits); }},
    {"s_setpc_b64", [](Wave &W, Args I) { jump(W, W.read(I.Sources[0])); }},
    {"s_swappc_b64", call},
    {"s_getreg_b32", getMode},
    {"s_setreg_b32 s_setreg_imm32_b32", setMode},
    {"s_set_gpr_idx_on", startIndexing},
    {"s_set_gpr_idx_off", [](Wave &W, Args) { W.IsIndexing = false; }},
    {"s_movrels_b32 s_movrels_b64", readRelative},
    {"s_movreld_b32 s_movreld_b64", writeRelative},
}};

} // namespace

bool bindScalar(Assembly &Text, Instruction &I) {
  static const OpcodeTable &Table = *[] {
    auto *T = new OpcodeTable;
    addOfWidth<U32>(*T, "32");
    addOfWidth<U64>(*T, "64");
    addArithmetic(*T);
    return T;
  }();
  for (const auto &[Names, Run] : Controls) {
    if (!is_contained(split(Names, ' '), Text.Name))
      continue;
    I.Run = Run;
    I.Sources = {Text.next(), Text.next()};
    Text.Modifiers.clear();
    return true;
  }
  StringRef Name = Text.Name;
  if (!Name.consume_front("s_"))
    return false;
  const auto [First, Rest] = Name.split('_');
  const auto [Second, Last] = Rest.split('_');
  const std::optional<Operand> Outcomes = outcomesOf(Second);
  const bool SavesExec = Second == "saveexec";
  I.Op = Table.find(Outcomes ? "cmp_" + Last : SavesExec ? First + "_" + Last : Twine(Name));
  if (!I.Op)
    return false;
  I.Run = SavesExec ? runAndSaveExec : runScalar;
  if (First.ends_with("k") && Name.ends_with("_i32"))
    Text.Operands.back().Bits = SignExtend64<16>(Text.Operands.back().Bits);
  if (I.Op->Result.Bits != 0)
    I.Result = Text.next();
  for (auto [T, O] : zip(I.Op->Sources, I.Sources))
    if (O = typed(Text.next(), T); O.Is == Operand::Absent)
      O = Outcomes.value_or(T.Bits == 1 ? Operand{Operand::Scalar, Scc} : I.Result);
  return true;
}

} // namespace gridfold::waves
