#include "gridfold/Support/JsonText.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>
#include <cmath>

using namespace llvm;

namespace gridfold {

/// Each method moves past one construct, or returns false and stays at the mistake.
class JsonText::Scanner {
public:
  using Visitor = function_ref<bool(StringRef, JsonText)>;

  explicit Scanner(StringRef Text) : Text(Text) {}

  Expected<JsonText> whole() {
    if (!json::isUTF8(Text, &At))
      fail("the text is not UTF-8");
    else if (value(1) && ((peek() == '\0' && At == Text.size()) || expected("nothing more")))
      return JsonText(Text.trim());
    const StringRef Before = Text.take_front(At);
    return makeError(formatv("{0}, at line {1}, column {2}", Problem, Before.count('\n') + 1,
                             At - Before.rfind('\n')));
  }

  /// Text that is visited was checked before.
  bool container(unsigned Depth, Visitor Visit = nullptr) {
    constexpr size_t MaxKeys = 1 << 16;
    if (Depth > MaxJsonNesting)
      return fail("brackets nest more than " + Twine(MaxJsonNesting) + " deep");
    const char Close = Text[At++] == '{' ? '}' : ']';
    if (take(Close))
      return true;
    StringSet<> Keys;
    do {
      std::string Key;
      if (Close == '}' && !key(Key))
        return false;
      if (Close == '}' && !Visit && !Keys.insert(Key).second)
        return fail(formatv("the key {0} appears twice in one object", json::Value(Key)));
      if (Keys.size() > MaxKeys)
        return fail("an object has more than " + Twine(MaxKeys) + " keys");
      peek();
      const size_t Start = At;
      if (!(Visit ? skip() && Visit(Key, JsonText(Text.slice(Start, At))) : value(Depth + 1)))
        return false;
    } while (take(','));
    return take(Close) || expected(formatv("',' or '{0}'", Close));
  }

private:
  bool fail(const Twine &Why) {
    Problem = Why.str();
    return false;
  }
  bool expected(const Twine &What) {
    return At < Text.size() ? fail("invalid JSON: expected " + What)
                            : fail("invalid JSON: it is cut short");
  }

  char here() const { return At < Text.size() ? Text[At] : '\0'; }
  char peek() {
    while (here() == ' ' || here() == '\n' || here() == '\t' || here() == '\r')
      ++At;
    return here();
  }
  bool next(char C) { return here() == C && ++At != 0; }
  bool take(char C) { return peek() == C && next(C); }
  bool digits() {
    const size_t Start = At;
    while (isDigit(here()))
      ++At;
    return At != Start || expected("a digit");
  }

  bool exponent() {
    if (!next('+'))
      next('-');
    return digits();
  }

  bool string() {
    for (++At; !next('"'); ++At) {
      if (static_cast<unsigned char>(here()) < ' ')
        return expected("the end of the string");
      if (next('\\') && !StringRef("\"\\/bfnrt").contains(here()) &&
          !(here() == 'u' && count_if(Text.substr(At + 1, 4), isHexDigit) == 4))
        return expected("an escape after the backslash");
    }
    return true;
  }

  bool key(std::string &Key) {
    if (peek() != '"')
      return expected("a key in double quotes");
    const size_t Start = At;
    if (!string())
      return false;
    Key = JsonText(Text.slice(Start, At)).string().value_or("");
    return take(':') || expected("':'");
  }

  bool value(unsigned Depth) {
    const char First = peek();
    if (First == '{' || First == '[')
      return container(Depth);
    if (First == '"')
      return string();
    if (next('-') || isDigit(First))
      return digits() && (!next('.') || digits()) && (!(next('e') || next('E')) || exponent());
    for (const StringRef Word : {"true", "false", "null"})
      if (Text.substr(At).starts_with(Word)) {
        At += Word.size();
        return true;
      }
    return expected("a value");
  }

  /// A value that was checked before: only its end is wanted.
  bool skip() {
    if (here() != '{' && here() != '[')
      return value(0);
    int Depth = 0;
    do {
      const char C = here();
      Depth += C == '{' || C == '[' ? 1 : C == '}' || C == ']' ? -1 : 0;
      C == '"' ? string() : next(C);
    } while (Depth != 0);
    return true;
  }

  StringRef Text;
  size_t At = 0;
  std::string Problem;
};

Expected<JsonText> JsonText::check(StringRef Text) { return Scanner(Text).whole(); }

void JsonText::forEach(function_ref<bool(StringRef, JsonText)> Visit) const {
  assert((isObject() || isList()) && "only these have parts");
  Scanner(Text).container(1, Visit);
}

bool JsonText::isNumber() const { return Text.front() == '-' || isDigit(Text.front()); }

std::optional<bool> JsonText::boolean() const {
  return Text == "true" || Text == "false" ? std::optional(Text == "true") : std::nullopt;
}

std::optional<std::string> JsonText::string() const {
  if (Text.front() != '"')
    return std::nullopt;
  if (!Text.contains('\\'))
    return Text.drop_front().drop_back().str();
  return cantFail(json::parse(Text)).getAsString().value_or("").str();
}

std::optional<json::Value> JsonText::number() const {
  // No double takes more digits than this to write out.
  constexpr size_t MaxLength = 1100;
  if (int64_t Plain = 0; !Text.getAsInteger(10, Plain) && (Plain != 0 || Text.front() != '-'))
    return Plain;
  double Rounded = 0;
  if (!isNumber() || Text.size() > MaxLength ||
      std::from_chars(Text.begin(), Text.end(), Rounded).ec != std::errc())
    return std::nullopt;
  // Only a double keeps the sign of zero.
  if (Rounded != std::trunc(Rounded) || std::abs(Rounded) > 0x1p64 ||
      (Rounded == 0 && std::signbit(Rounded)))
    return Rounded;
  APFloat Exact(APFloat::IEEEquad());
  APSInt Whole(64, /*isUnsigned=*/Rounded >= 0);
  bool IsExact = false;
  if (cantFail(Exact.convertFromString(Text, APFloat::rmTowardZero)) == APFloat::opOK &&
      Exact.convertToInteger(Whole, APFloat::rmTowardZero, &IsExact) == APFloat::opOK)
    return Whole.isUnsigned() ? json::Value(Whole.getZExtValue()) : Whole.getSExtValue();
  // As a negative double, it would pass for the integer that it is not.
  return -0x1p63 <= Rounded && Rounded < 0 ? std::nullopt : std::optional<json::Value>(Rounded);
}

} // namespace gridfold
