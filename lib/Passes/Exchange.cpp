#include "gridfold/Passes/Exchange.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace gridfold {

template <> struct JsonFields<UnitSettings> {
  static void visit(auto &V, auto Visit) {
    Visit("source", V.Source);
    Visit("architectures", V.Architectures);
    Visit("tag", V.Tag);
    Visit("trial_jobs", V.TrialJobs);
  }
};
GRIDFOLD_DEFINE_JSON(UnitSettings)

template <> struct JsonFields<ExchangeSettings> {
  static void visit(auto &V, auto Visit) {
    Visit("only", V.Only);
    Visit("skip", V.Skip);
    Visit("units", V.Units);
    Visit("wants_notes", V.WantsNotes);
    Visit("facts_name", V.FactsName);
    Visit("facts_copy", V.FactsCopy);
    Visit("portable", V.IsPortable);
    Visit("min_gain", V.MinGain);
    Visit("fuses_freely", V.FusesFreely);
    Visit("link_follows", V.LinkFollows);
    Visit("graphs_are_fixed", V.GraphsAreFixed);
  }
};
GRIDFOLD_DEFINE_JSON(ExchangeSettings)

template <> struct JsonFields<EarlierJobs> {
  static void visit(auto &V, auto Visit) {
    Visit("jobs", V.Jobs);
    Visit("binary", V.Binary);
  }
};
GRIDFOLD_DEFINE_JSON(EarlierJobs)

namespace {

constexpr StringLiteral SettingsFile = "/settings";
constexpr StringLiteral DecisionsKind = ".decisions";
constexpr StringLiteral NotesKind = ".notes";

Error put(StringRef Path, const json::Value &Value) {
  return writeFile(Path, [&](raw_ostream &OS) { OS << Value; });
}

template <typename T> Expected<T> get(const Twine &Path) {
  auto File = readFile(Path.str());
  if (!File)
    return File.takeError();
  return json::parse<T>((*File)->getBuffer());
}

template <typename T>
Expected<std::vector<T>> getAll(StringRef Directory, StringRef Prefix, StringRef Kind) {
  std::vector<std::string> Paths;
  std::error_code EC;
  for (sys::fs::directory_iterator It(Directory, EC), End; It != End && !EC; It.increment(EC))
    if (It->path().starts_with(Prefix) && It->path().ends_with(Kind))
      Paths.push_back(It->path());
  if (EC)
    return fileError(Directory, EC.message());
  sort(Paths);
  std::vector<T> All;
  for (const std::string &Path : Paths)
    if (Error E = get<T>(Path).moveInto(All.emplace_back()))
      return E;
  return All;
}

/// A command may have any bytes, and JSON holds only UTF-8.
void recode(std::vector<std::vector<std::string>> &Jobs, std::string (*Recode)(StringRef)) {
  for (std::vector<std::string> &Job : Jobs)
    for (std::string &Word : Job)
      Word = Recode(Word);
}

std::string asHex(StringRef Bytes) { return toHex(Bytes); }

/// Unlike fcntl's, these locks pass to a forked child, and last until its copy is closed too.
Expected<int> lock(const std::string &Path, int Kind) {
  const int FD = ::open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (FD < 0 || sys::RetryAfterSignal(-1, ::flock, FD, Kind) != 0)
    return fileError(Path, "cannot lock: " + errnoAsErrorCode().message());
  return FD;
}

} // namespace

Expected<Exchange> Exchange::create(std::string Directory, ExchangeSettings Settings) {
  ExchangeSettings Written = Settings;
  for (UnitSettings &Unit : Written.Units)
    recode(Unit.TrialJobs, asHex);
  if (Error E = put(Directory + SettingsFile.str(), Written))
    return E;
  return Exchange(std::move(Directory), std::move(Settings));
}

Expected<Exchange> Exchange::open(std::string Directory) {
  auto Settings = get<ExchangeSettings>(Directory + SettingsFile);
  if (!Settings)
    return Settings.takeError();
  for (UnitSettings &Unit : Settings->Units)
    recode(Unit.TrialJobs, fromHex);
  return Exchange(std::move(Directory), std::move(*Settings));
}

const UnitSettings *Exchange::unit(StringRef Source) const {
  // A compiler cache may respell the path on its way to the compiler.
  const auto It = find_if(Settings.Units, [&](const UnitSettings &U) {
    return U.Source == Source || U.Source == json::fixUTF8(Source) ||
           sys::fs::equivalent(U.Source, Source);
  });
  return It == Settings.Units.end() ? nullptr : &*It;
}

std::string Exchange::path(StringRef Source, const Twine &Kind) const {
  const UnitSettings *Unit = unit(Source);
  return (Directory + "/" + utohexstr(xxh3_64bits(Unit ? json::fixUTF8(Unit->Source) : Source)) +
          Kind)
      .str();
}

Expected<int> Exchange::announceLaunches(StringRef Source) const {
  return lock(path(Source, ".lock"), LOCK_EX);
}

Error Exchange::putLaunches(StringRef Source, const LaunchManifest &Manifest) const {
  return put(path(Source, ".launches"), Manifest);
}

Expected<LaunchManifest> Exchange::launches(StringRef Source) const {
  Expected<int> FD = lock(path(Source, ".lock"), LOCK_SH);
  if (!FD)
    return FD.takeError();
  close(*FD);
  if (!sys::fs::exists(path(Source, ".launches")))
    return fileError(Source, "its launches could not be read");
  return get<LaunchManifest>(path(Source, ".launches"));
}

Error Exchange::putEarlierJobs(StringRef Source, EarlierJobs Earlier) const {
  recode(Earlier.Jobs, asHex);
  Earlier.Binary = toHex(Earlier.Binary);
  return put(path(Source, ".jobs"), Earlier);
}

Expected<std::optional<EarlierJobs>> Exchange::earlierJobs(StringRef Source) const {
  if (!sys::fs::exists(path(Source, ".jobs")))
    return std::nullopt;
  auto Earlier = get<EarlierJobs>(path(Source, ".jobs"));
  if (!Earlier)
    return Earlier.takeError();
  recode(Earlier->Jobs, fromHex);
  Earlier->Binary = fromHex(Earlier->Binary);
  return std::move(*Earlier);
}

Error Exchange::putEarlierDiagnostics(StringRef Source, StringRef Text) const {
  return writeFile(path(Source, ".diagnostics"), [&](raw_ostream &OS) { OS << Text; });
}

Expected<std::string> Exchange::earlierDiagnostics(StringRef Source) const {
  if (!sys::fs::exists(path(Source, ".diagnostics")))
    return fileError(Source, "the plugin did not run in its host job");
  return contentsOrEmpty(path(Source, ".diagnostics"));
}

Error Exchange::putDecisions(const ModuleDecisions &Decisions) const {
  return put(path(Decisions.Source, "." + Decisions.Processor + DecisionsKind), Decisions);
}

Expected<std::vector<ModuleDecisions>> Exchange::decisions(StringRef Source) const {
  return getAll<ModuleDecisions>(Directory, Source.empty() ? "" : path(Source, "."), DecisionsKind);
}

Error Exchange::putNotes(const ModuleNotes &Notes) const {
  return put(path(Notes.Source, "." + Notes.Processor + NotesKind), Notes);
}

Expected<std::vector<ModuleNotes>> Exchange::notes() const {
  return getAll<ModuleNotes>(Directory, "", NotesKind);
}

void Exchange::putFailure(StringRef Failure) const {
  consumeError(writeFile(Directory + "/failure", [&](raw_ostream &OS) { OS << Failure; }));
}

std::string Exchange::failure() const { return contentsOrEmpty(Directory + "/failure"); }

std::string Exchange::whyJobFailed() const {
  const std::string Failure = failure();
  return Failure.empty() ? PluginFailure.str() : Failure.substr(0, Failure.find('\n'));
}

} // namespace gridfold
