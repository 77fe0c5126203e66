#include "Decoder.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCInst.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace gridfold::waves {
namespace {

/// Up to the next space or comma that is in no brackets.
StringRef takeToken(StringRef &Line) {
  Line = Line.ltrim(", \t");
  size_t End = 0;
  for (int Depth = 0; End < Line.size() && (Depth > 0 || (Line[End] != ',' && Line[End] != ' '));
       ++End)
    Depth += static_cast<int>(StringRef("([").contains(Line[End])) -
             static_cast<int>(StringRef(")]").contains(Line[End]));
  return std::exchange(Line, Line.drop_front(End)).take_front(End);
}

std::optional<Operand> namedOperand(StringRef Text) {
  auto Base = [](Aperture Of) { return Operand{.Is = Operand::Inline, .Bits = addressIn(Of)}; };
  const bool IsUpper = Text.consume_back("_hi");
  const uint8_t Words = IsUpper || Text.consume_back("_lo") ? 1 : 2;
  auto Pair = [&](unsigned First) {
    return Operand{Operand::Scalar, static_cast<uint16_t>(First + (IsUpper ? 1 : 0)), Words};
  };
  return StringSwitch<std::optional<Operand>>(Text)
      .Case("off", Operand())
      .Case("null", Operand{Operand::Inline})
      .Case("vcc", Pair(Vcc))
      .Case("exec", Pair(Exec))
      .Case("flat_scratch", Pair(FlatScratch))
      .Case("m0", Operand{Operand::Scalar, M0})
      .Case("src_scc", Operand{Operand::Scalar, Scc})
      .Case("src_shared_base", Base(Aperture::Lds))
      .Case("src_private_base", Base(Aperture::Scratch))
      .Default(std::nullopt);
}

std::optional<Operand> plainOperand(StringRef Text) {
  if (int64_t Number = 0; !Text.getAsInteger(0, Number))
    return Operand{.Is = Text.starts_with("0x") ? Operand::Literal : Operand::Inline,
                   .Bits = static_cast<uint64_t>(Number)};
  if (double Number = 0; Text.contains('.') && to_float(Text, Number))
    return Operand{.Is = Operand::Real, .Bits = bit_cast<uint64_t>(Number)};
  const uint8_t Shift = Text.ends_with(".h") ? 16 : 0;
  const uint8_t Width = Text.consume_back(".l") || Text.consume_back(".h") ? 16 : 32;
  const StringRef File = Text.take_while(isAlpha);
  const auto [FirstText, LastText] = Text.substr(File.size()).trim("[]").split(':');
  uint16_t First = 0;
  uint16_t Last = 0;
  if (FirstText.getAsInteger(10, First) || !is_contained({"s", "ttmp", "v", "a"}, File))
    return namedOperand(Text);
  return Operand{File == "v" || File == "a" ? Operand::Vector : Operand::Scalar,
                 static_cast<uint16_t>(First + (File == "a"      ? FirstAgpr
                                                : File == "ttmp" ? Ttmp
                                                                 : 0)),
                 static_cast<uint8_t>(LastText.getAsInteger(10, Last) ? 1 : Last - First + 1),
                 Shift, Width};
}

std::optional<Operand> parseOperand(StringRef Text) {
  const bool Negates = Text.consume_front("neg(") ||
                       (Text.size() > 1 && !isDigit(Text[1]) && Text.consume_front("-"));
  const bool TakesAbs = Text.consume_front("|");
  const bool ExtendsSign = Text.consume_front("sext(");
  Text.consume_front("lit(");
  std::optional<Operand> O = plainOperand(Text.rtrim("|)"));
  if (O)
    std::tie(O->Negates, O->TakesAbs, O->ExtendsSign) = std::tie(Negates, TakesAbs, ExtendsSign);
  return O;
}

/// False if it is not modelled.
bool bindOperation(StringRef Line, const Isa &Set, Instruction &I) {
  Assembly Text(Line, Set);
  I.Name = Text.Name;
  for (const Operand &O : Text.Operands) {
    const bool IsAgpr = O.Index >= FirstAgpr;
    if (O.Is != Operand::Vector && (O.Is != Operand::Scalar || O.Index >= Vcc))
      continue;
    uint16_t &Top = I.Registers[O.Is == Operand::Scalar ? 2 : static_cast<int>(IsAgpr)];
    Top = std::max<uint16_t>(Top, O.Index % FirstAgpr + O.Words);
  }
  const bool IsBound = bindCrossLane(Text, I) || bindMemory(Text, I) || bindMatrix(Text, I) ||
                       bindScalar(Text, I) || bindVector(Text, I);
  if (IsBound && Text.Modifiers.empty() && Text.Taken == Text.Operands.size())
    return true;
  I.Name = IsBound ? Line.trim() : takeToken(Line);
  return false;
}

void bindLine(StringRef Line, const Isa &Set, Instruction &I) {
  const auto [First, Second] = Line.split(" :: ");
  if (bindOperation(First, Set, I)) {
    if (Second.empty())
      return;
    Instruction Other;
    Other.Registers = I.Registers;
    if (bindOperation(Second, Set, Other))
      return pair(I, std::move(Other));
    I.Name = Other.Name;
  }
  I.Run = [](Wave &, const Instruction &Self) {
    abandonRun(RunResult::Unsupported, "unsupported: the instruction " + Twine(Self.Name));
  };
}

} // namespace

Assembly::Assembly(StringRef Line, const Isa &Set)
    : Set(Set), Spelling(usualName(takeToken(Line))), Name(Spelling) {
  for (const StringRef Encoding : {"_sdwa", "_dpp", "_e32", "_e64"})
    Name.consume_back(Encoding);
  for (StringRef Token = takeToken(Line); !Token.empty(); Token = takeToken(Line))
    if (const std::optional<Operand> O = parseOperand(Token))
      Operands.push_back(*O);
    else
      Modifiers.push_back(Token.split(':'));
}

std::optional<StringRef> Assembly::take(StringRef Modifier) {
  auto *Found = find_if(Modifiers, [&](const auto &Each) { return Each.first == Modifier; });
  if (Found == Modifiers.end())
    return std::nullopt;
  const StringRef Value = Found->second;
  Modifiers.erase(Found);
  return Value;
}

int32_t Assembly::takeNumber(StringRef Modifier) {
  int32_t Number = 0;
  return to_integer(take(Modifier).value_or(""), Number) ? Number : 0;
}

unsigned Assembly::takeList(StringRef Modifier, unsigned Default, unsigned Width) {
  const std::optional<StringRef> List = take(Modifier);
  unsigned Bits = 0;
  for (const char Item : reverse(List.value_or("")))
    if (isDigit(Item))
      Bits = Bits << Width | (Item - '0');
  return List ? Bits : Default;
}

Decoder::Decoder(StringRef Cpu, const Isa &Set)
    : Set(Set), Machine(compat::createMachine(amdgcnTarget(), Triple(HsaTriple), Cpu,
                                              "+wavefrontsize" + utostr(Set.WaveSize))),
      Context(compat::createMCContext(*Machine)),
      Disassembler(amdgcnTarget().createMCDisassembler(compat::deref(Machine->getMCSubtargetInfo()),
                                                       *Context)),
      Printer(amdgcnTarget().createMCInstPrinter(
          Triple(HsaTriple), 0, compat::deref(Machine->getMCAsmInfo()), *Machine->getMCInstrInfo(),
          compat::deref(Machine->getMCRegisterInfo()))) {}

std::vector<Instruction> Decoder::decode(ArrayRef<uint8_t> Function, uint64_t Address) const {
  std::vector<Instruction> All;
  for (uint64_t Offset = 0, Size = 0; Offset + sizeof(uint32_t) <= Function.size();
       Offset += std::max(Size, sizeof(uint32_t))) {
    Instruction &I = All.emplace_back();
    I.Address = Address + Offset;
    I.Word = support::endian::read32le(&Function[Offset]);
    MCInst Inst;
    std::string Line;
    raw_string_ostream OS(Line);
    if (Disassembler->getInstruction(Inst, Size, Function.drop_front(Offset), I.Address, nulls()) ==
        MCDisassembler::Fail)
      OS << format_hex(I.Word, 10);
    else
      Printer->printInst(&Inst, I.Address, "", compat::deref(Machine->getMCSubtargetInfo()), OS);
    bindLine(Line, Set, I);
  }
  Instruction &End = All.emplace_back();
  End.Address = Address + Function.size();
  End.Run = [](Wave &, const Instruction &) {
    abandonRun(RunResult::Crashed, "it crashes: it runs off the end of a function");
  };
  for (Instruction &I : All) {
    const Instruction *Target =
        instructionAt(All, I.Address + sizeof I.Word * (1 + SignExtend64<16>(I.Word)));
    I.Target = Target ? Target : &End;
  }
  return All;
}

const Instruction *instructionAt(ArrayRef<Instruction> Function, uint64_t Address) {
  const auto *At = partition_point(Function, [&](auto &I) { return I.Address < Address; });
  return At != Function.end() && At->Address == Address ? At : nullptr;
}

} // namespace gridfold::waves
