#include "RunningJob.h"

#include "gridfold/Passes/Exchange.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono;

namespace gridfold {

Expected<std::unique_ptr<RunningJob>> RunningJob::start(ProgramRun Run, std::string Socket,
                                                        Workspace &Space) {
  std::unique_ptr<RunningJob> Job(new RunningJob(std::move(Socket), Space));
  if (Error E = Channel::listen(Job->Socket).moveInto(Job->Listening))
    return E;
  std::array<Descriptor, 2> Writing;
  for (auto [Ours, Its] : zip_equal(Job->Streams, Writing)) {
    std::array<int, 2> Ends{};
    if (pipe2(Ends.data(), O_CLOEXEC) != 0)
      return errorCodeToError(errnoAsErrorCode());
    Ours = Descriptor(Ends[0]);
    Its = Descriptor(Ends[1]);
    fcntl(Ours.number(), F_SETFL, O_NONBLOCK);
  }
  Run.Output = formatv("/proc/self/fd/{0}", Writing[0].number());
  Run.Errors = formatv("/proc/self/fd/{0}", Writing[1].number());
  Run.Environment.emplace_back(ExchangeVariable, Job->Socket);
  Job->Program = &Space.start(Run);
  return Job;
}

RunningJob::~RunningJob() {
  if (Program)
    Space.stop(*Program);
}

void RunningJob::drain() {
  for (auto [Stream, Text] : zip_equal(Streams, Printed)) {
    std::array<char, 1 << 16> Buffer;
    ssize_t Size = 0;
    while ((Size = read(Stream.number(), Buffer.data(), Buffer.size())) > 0)
      Text.append(Buffer.data(), Size);
    if (Size == 0)
      Stream = Descriptor();
  }
}

bool RunningJob::waitFor(const Descriptor &Wanted, milliseconds Limit) {
  while (Program && Limit > 0ms) {
    std::array<pollfd, 3> Watched{{{Wanted.number(), POLLIN, 0},
                                   {Streams[0].number(), POLLIN, 0},
                                   {Streams[1].number(), POLLIN, 0}}};
    // Its streams close as it ends, unless it has left them to a server.
    const milliseconds Tick = Streams[1].number() < 0 ? 1ms : 100ms;
    const auto Began = steady_clock::now();
    poll(Watched.data(), Watched.size(), Tick.count());
    Limit -= std::min(Tick, round<milliseconds>(steady_clock::now() - Began));
    if (Space.isInterrupted())
      Space.finish();
    if (Watched[0].revents != 0)
      return true;
    if (Program->hasEnded())
      Status = Space.wait(*std::exchange(Program, nullptr));
    drain();
  }
  return !Program;
}

std::optional<Channel> RunningJob::nextCall() {
  waitFor(Listening, Forever);
  return Program ? std::optional(Channel::accept(Listening)) : std::nullopt;
}

} // namespace gridfold
