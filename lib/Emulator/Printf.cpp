/// \file
/// The host's side of the hostcalls through which the device library prints. A wave fills a packet
/// with eight words for each lane, marks it as ready, and sleeps until the mark is gone.

#include "Run.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr uint32_t PrintService = 2;
constexpr unsigned MaxLanes = 64;

/// The layout is the device library's. Waves take turns here, so one packet serves them all.
struct Hostcalls {
  struct Header {
    uint64_t Next, ActiveLanes;
    uint32_t Service, IsReady;
  };
  Header *Headers = &Packet;
  void *Payloads = &Words;
  void *Doorbell = &Signal;
  uint64_t FreeStack = 0, ReadyStack = 0, IndexMask = 0;

  Header Packet{};
  std::array<std::array<uint64_t, 8>, MaxLanes> Words{};
  std::array<uint64_t, 8> Signal{};
  std::array<std::string, MaxLanes> Messages;
};

/// \p Message has the format and then the arguments, each padded to a multiple of eight bytes.
std::string formatMessage(StringRef Message) {
  auto NextText = [&] {
    const StringRef Text = Message.split('\0').first;
    Message = Message.substr(alignTo(Text.size() + 1, sizeof(uint64_t)));
    return Text;
  };
  auto NextNumber = [&] {
    uint64_t Number = 0;
    std::memcpy(&Number, Message.data(), std::min(Message.size(), sizeof Number));
    Message = Message.substr(sizeof Number);
    return Number;
  };
  std::string Text;
  raw_string_ostream OS(Text);
  for (StringRef Format = NextText();;) {
    const size_t Percent = Format.find('%');
    OS << Format.take_front(Percent);
    const size_t End = Format.find_first_of("%csdiouxXpfFeEgGaA", Percent + 1);
    if (Percent == StringRef::npos || End == StringRef::npos)
      return Text;
    const char Kind = Format[End];
    const StringRef Options = Format.slice(Percent + 1, End);
    Format = Format.substr(End + 1);
    std::string Spec = "%";
    for (char C : Options)
      if (C == '*')
        Spec += std::to_string(static_cast<int>(NextNumber()));
      else if (StringRef("-+ #.0123456789h").contains(C))
        Spec += C;
    if (Kind == '%')
      OS << '%';
    else if (Kind == 's')
      OS << format((Spec + Kind).c_str(), NextText().str().c_str());
    else if (Kind == 'p')
      OS << format_hex(NextNumber(), 0);
    else if (StringRef("fFeEgGaA").contains(Kind))
      OS << format((Spec + Kind).c_str(), bit_cast<double>(NextNumber()));
    else if (Kind != 'c' && Options.find_first_of("lzjt") != StringRef::npos)
      OS << format((Spec + "l" + Kind).c_str(), NextNumber());
    else
      OS << format((Spec + Kind).c_str(), static_cast<uint32_t>(NextNumber()));
  }
}

/// The first of \p Words says whether the message begins or ends here, and how many others count.
void receive(std::array<uint64_t, 8> &Words, std::string &Message) {
  constexpr uint64_t Begins = 1;
  constexpr uint64_t Ends = 2;
  if ((Words[0] & Begins) != 0)
    Message.clear();
  Message.append(reinterpret_cast<const char *>(&Words[1]), (Words[0] >> 5 & 7) * sizeof Words[1]);
  Words[0] &= ~Begins;
  if ((Words[0] & Ends) == 0)
    return;
  // The message's own first word chooses the stream.
  const bool ToErrors = (Message[0] & 1) != 0;
  const std::string Text = formatMessage(StringRef(Message).substr(sizeof(uint64_t)));
  RunResult &Result = currentRun();
  (ToErrors ? Result.Errors : Result.Output) += Text;
  Result.PrintedHash += xxh3_64bits(Text) + (ToErrors ? 1 : 0);
  Words[0] = Text.size();
}

Hostcalls &hostcalls() {
  static auto *const Only = new Hostcalls;
  return *Only;
}

} // namespace

void *emptyHostcallBuffer() {
  hostcalls().Packet = {};
  return &hostcalls();
}

void serveHostcall() {
  Hostcalls &H = hostcalls();
  if (std::exchange(H.Packet.IsReady, 0) == 0)
    return;
  if (H.Packet.Service != PrintService)
    abandonRun(RunResult::Unsupported, "unsupported: a hostcall other than printf, such as malloc");
  for (unsigned Lane = 0; Lane < MaxLanes; ++Lane)
    if ((H.Packet.ActiveLanes >> Lane & 1) != 0)
      receive(H.Words[Lane], H.Messages[Lane]);
}

} // namespace gridfold
