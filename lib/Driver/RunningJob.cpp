#include "RunningJob.h"

#include "gridfold/Driver/Jobs.h"
#include "gridfold/Support/Error.h"

#include <csignal>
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
  if (!Program)
    Listening = Descriptor();
  return !Program;
}

Error RunningJob::whyFailed() {
  // Any other plugin that calls is hung up on, and so fails too.
  while (waitFor(Listening) && Program)
    Channel::accept(Listening);
  const StringRef Said = Printed[1];
  ChildProcess::WasRefused |= Said.contains(strerror(EAGAIN));
  for (const int Cause : {ENOSPC, EDQUOT, ENOMEM})
    if (Said.contains(strerror(Cause)))
      return makeError(Twine("a job of the compiler failed: ") + strerror(Cause));
  for (const int Signal : {SIGKILL, SIGTERM, SIGXCPU, SIGXFSZ})
    if (Status == Workspace::SignalStatus + Signal ||
        Said.contains(std::string("unable to execute command: ") + strsignal(Signal)))
      return makeError(Twine("a job of the compiler was stopped: ") + strsignal(Signal));
  const StringRef Ours = Said.split("error: gridfold: ").second.split('\n').first;
  return make_error<JobFailure>(Ours.empty() ? PluginFailure : Ours, firstError(Said));
}

Expected<std::optional<Call>> RunningJob::nextCall() {
  waitFor(Listening);
  if (!Program && Status != 0)
    return whyFailed();
  if (!Program)
    return std::nullopt;
  Call Next{{}, Channel::accept(Listening)};
  if (Error E = receive<Greeting>(Next.Line).moveInto(Next.Hello))
    return E;
  return Next;
}

} // namespace gridfold
