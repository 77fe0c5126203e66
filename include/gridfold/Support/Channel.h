/// \file
/// Messages in JSON between two processes, over a socket in the file system.
#pragma once

#include "llvm/Support/JSON.h"

#include <utility>

namespace gridfold {

/// An open file that is closed with this object.
class Descriptor {
public:
  explicit Descriptor(int Number = -1) : Number(Number) {}
  Descriptor(Descriptor &&Other) noexcept : Number(std::exchange(Other.Number, -1)) {}
  Descriptor &operator=(Descriptor Other) noexcept {
    return std::swap(Number, Other.Number), *this;
  }
  ~Descriptor();
  int number() const { return Number; }

private:
  int Number;
};

class Channel {
public:
  /// Makes the socket. It is readable whenever `accept` would not wait.
  static llvm::Expected<Descriptor> listen(llvm::StringRef Path);
  static Channel accept(const Descriptor &Listening);
  static llvm::Expected<Channel> connect(llvm::StringRef Path);

  /// If the other side has gone, only the next `receive` says so.
  void send(const llvm::json::Value &Message) const;
  template <typename T> llvm::Expected<T> receive() const {
    llvm::Expected<std::string> Text = receiveText();
    return Text ? llvm::json::parse<T>(*Text) : Text.takeError();
  }
  void hangUp() const;
  const Descriptor &socket() const { return Socket; }

private:
  explicit Channel(Descriptor Socket) : Socket(std::move(Socket)) {}
  llvm::Expected<std::string> receiveText() const;

  Descriptor Socket;
};

} // namespace gridfold
