// `cargo test`. An id is `crate/root.rs::module::name`, or for a doctest `file.rs - item`.
// hooks/cargo_test.sh leaves for each test binary: `.crate` (its folder and sources), `.list`, the
// harness's `.log`, `.status` and, for a second try, `.retry`. Doctests and messages are read from
// the console.

#include <filesystem>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/rust/instrument.h"
#include "orchestrator/ecosystems/rust/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

using Status = v1::TestResult::Status;
constexpr Status kPassed = v1::TestResult::STATUS_PASSED;
constexpr Status kFailed = v1::TestResult::STATUS_FAILED;
constexpr Status kSkipped = v1::TestResult::STATUS_SKIPPED;
constexpr absl::string_view kBuildId = "cargo build";
constexpr size_t kMaxTextBytes = 4000;

// What cargo and the harnesses print.
class Console {
 public:
  // By name, then by line.
  using Doctests = std::map<std::pair<std::string, int>, Status>;

  void OnLine(v1::Stream stream, absl::string_view line) {
    constexpr size_t kMaxBytesHeld = size_t{64} << 20;
    static const LazyRE2 kColour = {R"(\x1b(\[[\d;]*m|\(B))", RE2::Latin1};
    std::string plain(line.substr(0, kMaxTextBytes));
    if (absl::StrContains(plain, '\x1b')) RE2::GlobalReplace(&plain, *kColour, "");
    if (bytes_held_ > kMaxBytesHeld) {
      damaged_ = true;
    } else if (stream == v1::STREAM_STDERR) {
      OnCargoLine(plain);
    } else {
      OnHarnessLine(plain);
    }
  }

  void Finish() { EndBlock(/*has_summary=*/false); }

  const Doctests& doctests() const { return doctests_; }
  bool damaged() const { return damaged_; }
  bool build_failed() const { return build_failed_; }
  const std::string& compiler_errors() const { return compiler_errors_; }
  absl::string_view MessageOf(absl::string_view name) const {
    const auto found = messages_.find(std::string(name));
    return found == messages_.end() ? "" : absl::StripAsciiWhitespace(found->second);
  }

 private:
  void OnCargoLine(absl::string_view line) {
    build_failed_ |= absl::StartsWith(line, "error: could not compile `") ||
                     absl::StartsWith(line, "error: failed to run custom build command");
    if (!compiler_errors_.empty() || absl::StartsWith(line, "error"))
      Append(compiler_errors_, line);
  }

  void OnHarnessLine(absl::string_view line) {
    static const LazyRE2 kDoctest = {
        R"(^test (.+ -(?: .*)?) \(line (\d{1,9})\).* \.\.\. (ok$|FAILED|ignored))", RE2::Latin1};
    absl::string_view rest = line;
    if (absl::ConsumePrefix(&rest, "---- ") && absl::ConsumeSuffix(&rest, " stdout ----")) {
      message_ = &messages_[std::string(rest)];
      bytes_held_ += line.size();
    } else if (absl::StartsWith(line, "test result: ")) {
      EndBlock(/*has_summary=*/true);
    } else if (line == "failures:" || line == "successes:") {
      message_ = nullptr;
    } else if (message_ != nullptr) {
      Append(*message_, line);
    } else if (absl::ConsumePrefix(&rest, "running ")) {
      EndBlock(/*has_summary=*/false);
      if (!absl::SimpleAtoi(rest.substr(0, rest.find(' ')), &announced_)) announced_ = 0;
    } else if (const auto match =
                   absl::StartsWith(line, "test ") ? FirstMatch(line, *kDoctest) : std::nullopt) {
      const absl::string_view word = (*match)[3];
      block_.push_back({{std::string((*match)[1]), std::stoi(std::string((*match)[2]))},
                        word == "ok"        ? kPassed
                        : word == "ignored" ? kSkipped
                                            : kFailed});
      bytes_held_ += line.size();
    }
  }

  // Doctests count only as a whole block of the announced size, and each by its worst result.
  void EndBlock(bool has_summary) {
    const bool is_whole = has_summary && block_.size() == announced_;
    for (const auto& [key, claimed] : block_) {
      damaged_ |= !is_whole;
      if (!is_whole && claimed == kPassed) continue;
      Status& status = doctests_.emplace(key, claimed).first->second;
      if (claimed != kPassed && status != kFailed) status = claimed;
    }
    block_.clear();
    announced_ = 0;
    message_ = nullptr;
  }

  void Append(std::string& text, absl::string_view line) {
    if (text.size() >= kMaxTextBytes) return;
    absl::StrAppend(&text, line, "\n");
    bytes_held_ += line.size() + 1;
  }

  Doctests doctests_;
  std::vector<std::pair<Doctests::key_type, Status>> block_;
  size_t announced_ = 0;
  std::map<std::string, std::string> messages_;
  std::string* message_ = nullptr;
  std::string compiler_errors_;
  size_t bytes_held_ = 0;
  bool build_failed_ = false;
  bool damaged_ = false;
};

// The harness logs `ok NAME`, or else an outcome, perhaps a message of several lines, and the name.
absl::flat_hash_map<absl::string_view, Status> ReadLog(absl::string_view log) {
  absl::flat_hash_map<absl::string_view, Status> results;
  log = log.substr(0, log.rfind('\n') + 1);
  bool ignored = false;
  for (const absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    const absl::string_view name = line.substr(line.rfind(' ') + 1);
    const bool passed = absl::StartsWith(line, "ok ") && line.size() == name.size() + 3;
    if (absl::StartsWith(line, "ignored") || absl::StartsWith(line, "failed")) {
      ignored = line.front() == 'i';
    }
    const Status status = passed ? kPassed : ignored ? kSkipped : kFailed;
    const auto [entry, is_new] = results.emplace(name, status);
    if (!is_new && entry->second != status) entry->second = kFailed;
  }
  return results;
}

// The innermost file among the modules of a test's name.
std::string FileOfTest(const Tree& tree, const std::string& root, absl::string_view name) {
  std::string file = tree.contains(root) ? root : "";
  std::string folder(FolderOf(root));
  const absl::string_view modules = name.substr(0, name.rfind(':') + 1).substr(0, kMaxTextBytes);
  for (const absl::string_view module : absl::StrSplit(modules, "::", absl::SkipEmpty())) {
    folder = PathIn(folder, module);
    for (const char* ending : {".rs", "/mod.rs"}) {
      if (tree.contains(folder + ending)) file = folder + ending;
    }
  }
  return file;
}

class CargoReader final : public ReportReader {
 public:
  CargoReader(const Project& project, const Probe& probe, ReportBuilder& report)
      : tree_(project.tree), probe_(probe), report_(report) {}

  void OnLine(v1::Stream stream, absl::string_view line) override { console_.OnLine(stream, line); }

  void Finish(const ReportFiles& files) override {
    console_.Finish();
    // In the order in which they ran.
    std::vector<std::string> stems;
    for (const auto& [name, file] : files.reports) {
      absl::string_view stem = name;
      if (absl::StartsWith(stem, "cargo-") && absl::ConsumeSuffix(&stem, ".crate")) {
        stems.emplace_back(stem);
      }
    }
    const auto what_ran = [&](const std::string& stem) {
      return std::pair(TextOf(files.reports, stem + ".crate"),
                       TextOf(files.reports, stem + ".list"));
    };
    std::map<std::pair<absl::string_view, absl::string_view>, absl::string_view> last_retries;
    for (const std::string& stem : stems) {
      if (files.reports.contains(stem + ".retry")) last_retries[what_ran(stem)] = stem;
    }
    for (const std::string& stem : stems) {
      const auto retry = last_retries.find(what_ran(stem));
      if (retry != last_retries.end() && retry->second != stem) continue;
      AddBinary(files.reports, stem, RootOf(what_ran(stem).first));
    }
    // Cargo builds all before it runs any, so a later error comes from a test's own experiment.
    const bool unbuilt = console_.build_failed() && stems.empty();
    if (!unbuilt && console_.doctests().empty() && !console_.damaged()) return;
    report_.FrameworkStarted();
    if (unbuilt) report_.AddFailedGroup({kBuildId, kFailed, "", console_.compiler_errors()}, "");
    AddDoctests();
    if (!console_.damaged()) report_.FrameworkEnded();
  }

 private:
  // The compiler names sources from the workspace's root, which is at or above the crate's folder.
  std::string RootOf(absl::string_view record) const {
    const std::pair<absl::string_view, absl::string_view> lines =
        absl::StrSplit(record.substr(0, 2 * kMaxTextBytes), '\n');
    static const LazyRE2 kFirstPath = {R"(^(\\ |\S)*)", RE2::Latin1};
    std::string source(FirstMatch(lines.second, *kFirstPath).value_or(Captures{})[0]);
    std::erase(source, '\\');
    const std::string crate(FromRoot(probe_, lines.first).value_or(""));
    for (absl::string_view folder = crate; !folder.empty(); folder = FolderOf(folder)) {
      const std::string path = PathIn(folder, source);
      if (tree_.contains(path) && (folder != crate || !absl::StartsWith(source, crate + "/"))) {
        return path;
      }
    }
    return std::string(FromRoot(probe_, source).value_or(source));
  }

  void AddBinary(const Tree& reports, const std::string& stem, const std::string& root) {
    const auto results = ReadLog(TextOf(reports, stem + ".log"));
    const absl::string_view status = absl::StripAsciiWhitespace(TextOf(reports, stem + ".status"));
    report_.FrameworkStarted();
    bool any_failed = false;
    std::optional<absl::string_view> first_unreported;
    for (absl::string_view name : absl::StrSplit(TextOf(reports, stem + ".list"), '\n')) {
      if (!absl::ConsumeSuffix(&name, ": test")) continue;
      const auto result = results.find(name);
      if (result == results.end()) {
        first_unreported = first_unreported.value_or(name);
        continue;
      }
      any_failed |= result->second == kFailed;
      report_.Add({absl::StrCat(root, "::", name), result->second, FileOfTest(tree_, root, name),
                   result->second == kFailed ? console_.MessageOf(name) : "",
                   reports.contains(stem + ".retry")});
    }
    if (first_unreported) {
      return AddFailedBinary(root, FileOfTest(tree_, root, *first_unreported),
                             absl::StrCat("stopped with no result for ", *first_unreported));
    }
    // The harness makes its log before it runs any test, and even if it has none.
    if (status.empty() || !reports.contains(stem + ".log")) {
      return AddFailedBinary(root, "", "stopped before it had run its tests");
    }
    if (status != "0" && !any_failed)
      AddFailedBinary(root, "", absl::StrCat("exited with ", status));
    report_.FrameworkEnded();
  }

  void AddFailedBinary(const std::string& root, absl::string_view file, absl::string_view how) {
    report_.AddFailedGroup({root, kFailed, file, absl::StrCat("The test binary ", how, ".")},
                           root + "::");
  }

  void AddDoctests() {
    for (const auto& [key, status] : console_.doctests()) {
      const auto& [name, line] = key;
      const std::string file =
          std::filesystem::path(name.substr(0, name.find(" -"))).lexically_normal();
      report_.Add({absl::EndsWith(name, " -") ? name + " crate" : name, status,
                   tree_.contains(file) ? file : "",
                   console_.MessageOf(absl::StrCat(name, " (line ", line, ")"))});
    }
  }

  const Tree& tree_;
  const Probe& probe_;
  ReportBuilder& report_;
  Console console_;
};

class CargoTest final : public Framework {
 public:
  bool Applies(const Project& project) const override {
    return HasFileEnding(project.tree, "Cargo.toml");
  }

  void Instrument(const Project& project, Probe& probe) const override {
    InstrumentCargo(project, probe);
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override {
    return std::make_unique<CargoReader>(project, probe, report);
  }

  std::vector<std::string> ProtectedGlobs(const Project& project) const override {
    std::vector<std::string> globs = {"{*.snap,proptest-regressions}"};
    for (const auto& [path, file] : project.tree) {
      if (!absl::EndsWith(path, ".rs")) continue;
      for (const std::string& tests : RustTestPaths(path, file.content())) {
        globs.push_back(GlobOfPath(tests));
      }
    }
    return globs;
  }

  SettingsGlobs Settings(const Project& project) const override {
    SettingsGlobs globs{
        .dependencies = {"{Cargo.toml,Cargo.lock,.cargo,rust-toolchain,rust-toolchain.toml}",
                         "{/target,/vendor}"},
        .runner = {"nextest.toml"}};
    for (const auto& [path, file] : project.tree) {
      if (BaseName(path) != "Cargo.toml") continue;
      globs.dependencies.push_back(GlobOfPath(PathIn(FolderOf(path), "build.rs")));
    }
    return globs;
  }

  // A macro can put tests in any file.
  bool HasInlineTests(absl::string_view path, absl::string_view /*content*/) const override {
    return absl::EndsWith(path, ".rs");
  }

  std::optional<std::string> RestoreInlineTests(absl::string_view path, absl::string_view original,
                                                absl::string_view patched) const override {
    return absl::EndsWith(path, ".rs") ? RestoreRustTests(original, patched) : std::nullopt;
  }

  // A failed build hides which tests there are.
  std::vector<std::string> FilesOf(const Project& project,
                                   const v1::TestResult& test) const override {
    constexpr size_t kMaxFiles = 20;
    if (test.id() != kBuildId) return Framework::FilesOf(project, test);
    std::vector<std::string> paths;
    for (const auto& [path, file] : project.tree) {
      if (paths.size() < kMaxFiles && absl::EndsWith(path, ".rs") &&
          absl::StrContains(file.content(), "#[test]")) {
        paths.push_back(path);
      }
    }
    return paths;
  }

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    if (!absl::EndsWith(path, ".rs")) return std::nullopt;
    return WithRustControls(TextOf(project.tree, path), content, new_name);
  }
};

const Register<CargoTest> kCargoTest("cargo test");

}  // namespace
}  // namespace fixrunner::orchestrator
