#include "gridfold/Support/Channel.h"

#include "gridfold/Support/Error.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {
namespace {

/// An address holds only 108 bytes, so the directory is named by a descriptor.
Expected<Descriptor> socketAt(StringRef Path, int (*Attach)(int, const sockaddr *, socklen_t)) {
  const Descriptor Directory(open(sys::path::parent_path(Path).str().c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un Address{AF_UNIX, {}};
  formatv("/proc/self/fd/{0}/{1}", Directory.number(), sys::path::filename(Path))
      .str()
      .copy(Address.sun_path, sizeof(Address.sun_path) - 1);
  Descriptor Socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (Attach(Socket.number(), reinterpret_cast<const sockaddr *>(&Address), sizeof(Address)) != 0)
    return fileError(Path, errnoAsErrorCode().message());
  return Socket;
}

/// Calls `send` or `recv` until all the bytes have crossed.
bool transfer(auto Call, const Descriptor &Socket, void *Bytes, size_t Size) {
  for (size_t Done = 0; Done < Size;) {
    const ssize_t Now = sys::RetryAfterSignal(
        -1, *Call, Socket.number(), static_cast<char *>(Bytes) + Done, Size - Done, MSG_NOSIGNAL);
    if (Now <= 0)
      return false;
    Done += Now;
  }
  return true;
}

} // namespace

Descriptor::~Descriptor() {
  if (Number >= 0)
    close(Number);
}

Expected<Descriptor> Channel::listen(StringRef Path) {
  Expected<Descriptor> Socket = socketAt(Path, bind);
  if (Socket)
    ::listen(Socket->number(), SOMAXCONN);
  return Socket;
}

Channel Channel::accept(const Descriptor &Listening) {
  return Channel(Descriptor(accept4(Listening.number(), nullptr, nullptr, SOCK_CLOEXEC)));
}

Expected<Channel> Channel::connect(StringRef Path) {
  Expected<Descriptor> Socket = socketAt(Path, ::connect);
  if (!Socket)
    return Socket.takeError();
  return Channel(std::move(*Socket));
}

void Channel::send(const json::Value &Message) const {
  std::string Text = formatv("{0}", Message);
  size_t Size = Text.size();
  if (transfer(::send, Socket, &Size, sizeof(Size)))
    transfer(::send, Socket, Text.data(), Size);
}

void Channel::hangUp() const { shutdown(Socket.number(), SHUT_RDWR); }

Expected<std::string> Channel::receiveText() const {
  if (size_t Size = 0; transfer(recv, Socket, &Size, sizeof(Size)))
    if (std::string Text(Size, 0); transfer(recv, Socket, Text.data(), Size))
      return Text;
  return makeError("the other process has gone");
}

} // namespace gridfold
