#include "gridfold/Launch/KernelNames.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace gridfold {
namespace {

using NamePart = char *(ItaniumPartialDemangler::*)(char *, size_t *) const;

std::string partOf(StringRef Symbol, NamePart Part) {
  std::string Name = sourceName(Symbol).str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()) || !Demangler.isFunction())
    return Name;
  const std::unique_ptr<char, decltype(&std::free)> Text((Demangler.*Part)(nullptr, nullptr),
                                                         std::free);
  return Text ? Text.get() : "";
}

Error compile(ArrayRef<std::string> Texts, std::vector<GlobPattern> &Patterns) {
  for (const std::string &Text : Texts) {
    Expected<GlobPattern> Pattern = GlobPattern::create(Text);
    if (!Pattern)
      return makeError("invalid kernel pattern '" + Text + "': " + toString(Pattern.takeError()));
    Patterns.push_back(std::move(*Pattern));
  }
  return Error::success();
}

} // namespace

std::string variantSuffix(uint64_t UnitTag, uint64_t Slot) {
  return (VariantMarker + (UnitTag == 0 ? "" : utostr(UnitTag) + ".") + Twine(Slot)).str();
}

std::string displayName(StringRef Symbol) { return printable(demangle(Symbol)); }

std::string functionName(StringRef Symbol) {
  return printable(partOf(Symbol, &ItaniumPartialDemangler::getFunctionName));
}

std::vector<std::string> namesOf(StringRef Symbol) {
  const std::string Base = partOf(Symbol, &ItaniumPartialDemangler::getFunctionBaseName);
  const std::string Scope = partOf(Symbol, &ItaniumPartialDemangler::getFunctionDeclContextName);
  const std::string Signature = displayName(sourceName(Symbol));
  StringRef WithoutResult = Signature;
  WithoutResult.consume_front("void ");
  std::vector<std::string> Names{sourceName(Symbol).str(), Signature, WithoutResult.str(),
                                 functionName(Symbol), Base};
  if (Scope != Base)
    Names.push_back(Scope + "::" + Base);
  return Names;
}

Expected<KernelFilter> KernelFilter::create(ArrayRef<std::string> Only,
                                            ArrayRef<std::string> Skip) {
  KernelFilter Filter;
  if (Error E = joinErrors(compile(Only, Filter.Only), compile(Skip, Filter.Skip)))
    return E;
  return Filter;
}

bool KernelFilter::allows(StringRef Symbol) const {
  if (allowsAll())
    return true;
  const std::vector<std::string> Names = namesOf(Symbol);
  auto Matches = [&](const GlobPattern &Pattern) {
    return any_of(Names, [&](StringRef Name) { return Pattern.match(Name); });
  };
  return (Only.empty() || any_of(Only, Matches)) && none_of(Skip, Matches);
}

std::string printable(std::string Text) {
  std::ranges::replace_if(Text, [](unsigned char C) { return C < ' ' || C == '\x7f'; }, '?');
  return Text;
}

std::string withoutUnitTag(StringRef Symbol) {
  if (!isVariantName(Symbol))
    return Symbol.str();
  return (Symbol.split(VariantMarker).first + VariantMarker + Symbol.rsplit('.').second).str();
}

} // namespace gridfold
