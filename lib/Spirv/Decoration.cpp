#include "Decoration.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr uint64_t Version = 1;

/// A fact whose numbers are those of an attribute.
struct Listed {
  StringLiteral Key;
  StringLiteral Attribute;
  size_t AtLeast;
  size_t AtMost;
};

constexpr auto Lists = std::to_array<Listed>({
    {"waves", attr::Waves, 1, 2},
    {"max-groups", attr::MaxGroups, NumDims, NumDims},
    {"min-groups", attr::MinGroups, NumDims, NumDims},
    {"max-shape", attr::MaxShape, NumDims, NumDims},
    {"clusters", attr::Clusters, NumDims, NumDims},
});

constexpr auto Flags = std::to_array<std::pair<StringLiteral, bool CarriedFacts::*>>({
    {"uniform", &CarriedFacts::Uniform},
    {"contract", &CarriedFacts::Contracts},
    {"skip", &CarriedFacts::Skip},
});

std::string canonical(ArrayRef<uint32_t> Numbers) {
  return join(map_range(Numbers, [](uint32_t N) { return utostr(N); }), ",");
}

bool parseItem(StringRef Item, CarriedFacts &Facts) {
  const auto [Key, Value] = Item.split('=');
  for (const auto &[Name, Flag] : Flags)
    if (Item == Name)
      return Facts.*Flag = true;
  for (const Listed &L : Lists)
    if (const auto Numbers = parseNumbers(Value, L.AtLeast, L.AtMost); Key == L.Key && Numbers)
      return Facts.Attributes.emplace(L.Attribute, canonical(*Numbers)).second;
  if (Key == "flat-min" || Key == "flat-max")
    return !Value.getAsInteger(10, Key == "flat-min" ? Facts.Flat.Min : Facts.Flat.Max);
  SmallVector<StringRef> Parts;
  Value.split(Parts, ',');
  uint64_t Index = 0;
  uint64_t Min = 0;
  uint64_t Max = 0;
  return Key == "argument" && Parts.size() == 3 && !Parts[0].getAsInteger(10, Index) &&
         !Parts[1].getAsInteger(10, Min) && !Parts[2].getAsInteger(10, Max) && Min <= Max &&
         Facts.Arguments.emplace(Index, std::pair(Min, Max)).second;
}

} // namespace

CarriedFacts CarriedFacts::of(const Function &Kernel) {
  CarriedFacts Facts;
  auto NumbersOf = [&](StringRef Name) {
    return parseNumbers(Kernel.getFnAttribute(Name).getValueAsString(), 1, NumDims);
  };
  for (const Listed &L : Lists)
    if (const auto Numbers = NumbersOf(L.Attribute))
      Facts.Attributes[L.Attribute] = canonical(*Numbers);
  if (const auto Flat = NumbersOf(attr::FlatSize))
    Facts.Flat = {Flat->front(), Flat->back()};
  Facts.Uniform = compat::isUniform(Kernel);
  Facts.Skip = Kernel.hasFnAttribute(attr::Skip);
  for (const Argument &A : Kernel.args())
    if (const auto Range = A.getRange();
        Range && A.getType()->isIntegerTy() && Range->getBitWidth() <= 64)
      Facts.Arguments[A.getArgNo()] = {Range->getUnsignedMin().getZExtValue(),
                                       Range->getUnsignedMax().getZExtValue()};
  return Facts;
}

Error CarriedFacts::parse(StringRef Text) {
  if (!Text.consume_front(DecorationPrefix))
    return Error::success();
  uint64_t Found = 0;
  const auto [Number, Items] = Text.split(' ');
  if (Number.getAsInteger(10, Found) || Found == 0)
    return makeError("its gridfold decoration has no version");
  if (Found > Version)
    return makeError(formatv("its gridfold decoration is of version {0}, and this gridfold reads "
                             "version {1}; use a later gridfold",
                             Found, Version));
  for (StringRef Item : split(Items, ' '))
    if (!Item.empty() && !parseItem(Item, *this))
      return makeError("its gridfold decoration has the invalid item '" +
                       printable(Item.take_front(80).str()) + "'");
  return Error::success();
}

std::string CarriedFacts::print() const {
  std::string Text = DecorationPrefix.str() + utostr(Version);
  if (Flat.Min != 1)
    Text += " flat-min=" + utostr(Flat.Min);
  if (Flat.Max != MaxU32)
    Text += " flat-max=" + utostr(Flat.Max);
  for (const Listed &L : Lists)
    if (Attributes.contains(L.Attribute))
      Text += formatv(" {0}={1}", L.Key, Attributes.at(L.Attribute));
  for (const auto &[Index, Range] : Arguments)
    Text += formatv(" argument={0},{1},{2}", Index, Range.first, Range.second);
  for (const auto &[Name, Flag] : Flags)
    if (this->*Flag)
      Text += " " + Name.str();
  return Text;
}

Error CarriedFacts::applyTo(Function &Kernel) const {
  for (const auto &[Name, Value] : Attributes)
    Kernel.addFnAttr(Name, Value);
  if (Flat != Interval{1, MaxU32})
    Kernel.addFnAttr(attr::FlatSize, canonical({Flat.Min, std::min(Flat.Max, MaxFlatSize)}));
  if (Uniform)
    compat::setUniform(Kernel, true);
  if (Skip)
    Kernel.addFnAttr(attr::Skip);
  for (const auto &[Index, Range] : Arguments) {
    const auto *T = Index < Kernel.arg_size()
                        ? dyn_cast<IntegerType>(Kernel.getArg(Index)->getType())
                        : nullptr;
    if (!T || !isUIntN(T->getBitWidth(), Range.second))
      return makeError("its gridfold decoration has a range that does not fit argument " +
                       Twine(Index));
    const ConstantRange Values = ConstantRange::getNonEmpty(
        APInt(T->getBitWidth(), Range.first), APInt(T->getBitWidth(), Range.second) + 1);
    if (!Values.isFullSet())
      Kernel.getArg(Index)->addAttr(Attribute::get(Kernel.getContext(), Attribute::Range, Values));
  }
  return Error::success();
}

} // namespace gridfold
