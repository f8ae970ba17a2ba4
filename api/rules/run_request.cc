#include "api/rules/run_request.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "api/rules/image_name.h"
#include "api/rules/toolchain_names.h"
#include "common/ids.h"
#include "common/relative_path.h"
#include "common/text.h"

namespace fixrunner {
namespace {

constexpr int kMaxWords = 32;
constexpr int kMaxAttempts = 10;
constexpr int kMaxConfirmRounds = 10;
constexpr int kMaxTimeoutSeconds = 24 * 60 * 60;
constexpr size_t kMaxModelBytes = 200;
constexpr int kMaxGlobs = 1000;
constexpr size_t kMaxGlobBytes = 1024;
constexpr size_t kMaxVariables = 200;
constexpr size_t kMaxVariableBytes = 32'768;
constexpr size_t kMaxVersionBytes = 1000;
constexpr int kMaxSelected = 10'000;
constexpr int kMaxHunks = 1000;
constexpr size_t kMaxLabelBytes = 255;

using Pairs = google::protobuf::Map<std::string, std::string>;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

bool IsBlankOrHasNul(const std::string& text) {
  return text.empty() || absl::StrContains(text, '\0');
}

// Letters, digits and `others`, and at least one.
bool IsMadeOf(absl::string_view text, absl::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(others, c);
  });
}

bool IsDateOrTime(const std::string& text) {
  constexpr absl::string_view kDate = "%Y-%m-%d";
  // The parser alone would take `23-5-1`, spaces and `infinite-past`.
  const std::string date = text.substr(0, std::size("2023-05-31") - 1);
  absl::Time time;
  return absl::ParseTime(kDate, date, &time, nullptr) &&
         absl::FormatTime("%E4Y-%m-%d", time, absl::UTCTimeZone()) == date &&
         (text == date ||
          (IsMadeOf(text, "-:.+") && absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)));
}

class Checker {
 public:
  void Require(bool holds, absl::string_view field, std::string message) {
    if (!holds) problems_.push_back({std::string(field), std::move(message)});
  }

  void RequireRange(int value, int low, int high, absl::string_view field, absl::string_view name) {
    Require(value >= low && value <= high, field,
            absl::StrCat(name, " must be from ", low, " to ", high));
  }

  void CheckSource(const v1::Source& source) {
    // Each getter gives an empty string unless it is the kind that is set.
    const std::string name = absl::StrCat(source.fixture_id(), source.upload_id(),
                                          source.local_path(), source.git().url());
    Require(!IsBlankOrHasNul(name) && !absl::StrContains(source.git().ref(), '\0'), "source",
            "source must name a fixture, an upload, a folder or a git URL");
  }

  void CheckCommand(const v1::Argv& argv, absl::string_view step,
                    absl::string_view field = "commands") {
    Require(argv.words_size() <= kMaxWords, field,
            absl::StrCat("the ", step, " command has more than ", kMaxWords, " words"));
    Require(std::ranges::none_of(argv.words(), IsBlankOrHasNul), field,
            absl::StrCat("the ", step, " command has a word that is empty or holds a NUL"));
  }

  void CheckCommands(const v1::Commands& commands) {
    CheckCommand(commands.install(), "install");
    CheckCommand(commands.test(), "test");
    CheckCommand(commands.build(), "build");
    Require(!commands.has_test() || !commands.test().words().empty(), "commands",
            "the test command cannot be skipped");
  }

  void CheckTimeouts(const v1::Timeouts& timeouts) {
    const auto check = [&](bool given, int seconds, absl::string_view name) {
      if (given) RequireRange(seconds, 1, kMaxTimeoutSeconds, "timeouts", name);
    };
    check(timeouts.has_install(), timeouts.install(), "the install timeout, in seconds,");
    check(timeouts.has_test(), timeouts.test(), "the test timeout, in seconds,");
    check(timeouts.has_build(), timeouts.build(), "the build timeout, in seconds,");
  }

  void CheckEngine(const v1::RunRequest& request) {
    const bool has_change = request.has_patch() || !request.edits().empty();
    Require(v1::Engine_IsValid(request.engine()), "engine", "no such engine");
    Require(!request.has_patch() || request.edits().empty(), "edits",
            "give a patch or edits, not both");
    if (request.engine() == v1::ENGINE_PATCH) {
      Require(has_change || request.has_check(), "engine",
              "the patch engine needs a patch or edits");
    } else if (request.engine() != v1::ENGINE_UNSPECIFIED) {
      Require(!has_change, "engine", "only the patch engine takes a patch or edits");
    }
    Require(request.engine() != v1::ENGINE_REFERENCE || request.source().has_fixture_id(), "engine",
            "only a fixture has a reference fix");
  }

  void CheckModelAndAgent(const v1::RunRequest& request) {
    // An agent of one word may be a named one, which takes a model.
    const bool has_model = !request.model().empty() && request.agent().words_size() != 1;
    const auto allows = [&](v1::Engine engine) {
      return request.engine() == engine || request.engine() == v1::ENGINE_UNSPECIFIED;
    };
    Require(request.has_agent() || request.engine() != v1::ENGINE_AGENT, "engine",
            "the agent engine needs an agent's command");
    Require(!request.has_agent() || allows(v1::ENGINE_AGENT), "engine",
            "only the agent engine takes an agent");
    Require(!has_model || allows(v1::ENGINE_MODEL), "engine",
            "only the model engine and a named agent take a model");
    const bool has_change = request.has_patch() || !request.edits().empty();
    Require(
        request.engine() != v1::ENGINE_UNSPECIFIED ||
            std::ranges::count(std::array{has_change, has_model, request.has_agent()}, true) <= 1,
        "engine", "give only one of a patch, a model and an agent");
    Require(!request.has_agent() || !request.agent().words().empty(), "agent",
            "agent must name a program");
    CheckCommand(request.agent(), "agent's", "agent");
    Require(request.model().size() <= kMaxModelBytes, "model",
            absl::StrCat("model must have at most ", kMaxModelBytes, " bytes"));
    Require(request.instruction().size() <= kMaxInstructionBytes, "instruction",
            absl::StrCat("instruction must have at most ", kMaxInstructionBytes, " bytes"));
  }

  void CheckIssueAndCandidates(const v1::RunRequest& request) {
    const std::string& issue = request.issue();
    const v1::Engine engine = request.engine();
    const bool may_write = !request.has_check() && !request.has_patch() &&
                           request.edits().empty() &&
                           (engine == v1::ENGINE_UNSPECIFIED || engine == v1::ENGINE_MODEL ||
                            engine == v1::ENGINE_AGENT);
    Require(issue.size() <= kMaxInstructionBytes, "issue",
            absl::StrCat("issue must have at most ", kMaxInstructionBytes, " bytes"));
    Require(issue.empty() || !absl::StripAsciiWhitespace(issue).empty(), "issue", "issue is blank");
    Require(issue.empty() || may_write, "issue",
            "issue needs a model or an agent, to write a test and a fix");
    Require(issue.empty() || request.max_attempts() != 1, "maxAttempts",
            "maxAttempts must be 2 or more with an issue, or no test is tried");
    if (!request.has_candidates()) return;
    RequireRange(request.candidates(), 1, kMaxCandidates, "candidates", "candidates");
    Require(request.candidates() <= 1 || may_write, "candidates",
            "candidates needs a model or an agent, of which several can work side by side");
  }

  void CheckSides(const v1::RunRequest& request) {
    const v1::CheckOptions& check = request.check();
    const bool has_change = request.has_patch() || !request.edits().empty();
    Require(
        request.model().empty() && !request.has_agent() &&
            (request.engine() == v1::ENGINE_UNSPECIFIED || request.engine() == v1::ENGINE_PATCH),
        "engine",
        "a check judges a change that exists, so it takes no model, agent or other engine");
    Require(!request.tolerate_failing(), "tolerateFailing",
            "tolerateFailing is not for a check, which holds no earlier failure against a change");
    Require(check.base().empty() || !has_change, "check",
            "check.base cannot go with a patch, whose base is the source as it is");
    Require(check.base().size() <= kMaxLabelBytes && !check.base().starts_with('-') &&
                std::ranges::none_of(check.base(), absl::ascii_iscntrl),
            "check", "check.base must name a branch, tag or commit, not " + Quoted(check.base()));
    if (!check.has_given_base()) return;
    Require(check.base().empty() && !has_change, "check",
            "check.givenBase cannot go with a base or a patch");
    const v1::Sides& names = check.given_base().names();
    Require(std::max(names.base().size(), names.head().size()) <= 2 * kMaxLabelBytes, "check",
            absl::StrCat("check.givenBase takes names of up to ", 2 * kMaxLabelBytes, " bytes"));
  }

  void CheckGlobs(const Strings& globs, absl::string_view field) {
    const auto is_bad = [](const std::string& glob) {
      return IsBlankOrHasNul(glob) || glob.size() > kMaxGlobBytes;
    };
    Require(globs.size() <= kMaxGlobs && std::ranges::none_of(globs, is_bad), field,
            absl::StrCat(field, " takes up to ", kMaxGlobs, " globs of 1 to ", kMaxGlobBytes,
                         " bytes"));
  }

  void CheckJunit(absl::string_view path) {
    if (path.empty()) return;
    const absl::Status status =
        CheckRelativePath(absl::StripSuffix(absl::StripPrefix(path, "./"), "/"));
    Require(status.ok(), "junit", std::string(status.message()));
  }

  void CheckDirectory(const std::string& directory) {
    const std::string folder = TidyPath(directory);
    if (folder.empty()) return;
    const absl::Status status = CheckRelativePath(folder);
    Require(status.ok(), "directory",
            absl::StrCat("directory must be a folder inside the source: ", status.message()));
  }

  void CheckVariables(const Pairs& variables) {
    Require(variables.size() <= kMaxVariables, "env",
            absl::StrCat("env takes up to ", kMaxVariables, " variables"));
    for (const auto& [name, value] : variables) {
      const std::string subject = "env cannot set " + Quoted(name);
      Require(IsMadeOf(name, "_.-"), "env", subject + ", which is no name of a variable");
      Require(!absl::StartsWith(name, "FIXRUNNER_"), "env",
              subject + ": names that begin so are fixrunner's own");
      Require(name.size() + value.size() <= kMaxVariableBytes && !absl::StrContains(value, '\0'),
              "env", absl::StrCat(subject, " to a NUL, or to over ", kMaxVariableBytes, " bytes"));
    }
  }

  void CheckToolchains(const Pairs& versions) {
    for (const auto& [name, version] : versions) {
      Require(std::ranges::count(ToolchainNames(), name) > 0, "toolchains",
              absl::StrCat("there is no toolchain ", Quoted(name), ", only ",
                           absl::StrJoin(ToolchainNames(), ", ")));
      Require(IsMadeOf(version, ".-+_*<>=!~^,| ") && version.size() <= kMaxVersionBytes,
              "toolchains",
              absl::StrCat("the version of ", Quoted(name), " must be such as ",
                           name == "conda" ? "'pandoc jq=1.7'" : "3.9 or >=3.9", ", not ",
                           Quoted(version)));
    }
  }

  // One that begins with a dash could reach a test command as an option.
  void CheckSelection(const Strings& names) {
    const auto is_bad = [](const std::string& name) {
      return IsBlankOrHasNul(name) || name.front() == '-';
    };
    Require(names.size() <= kMaxSelected && std::ranges::none_of(names, is_bad), "only",
            absl::StrCat("only takes up to ", kMaxSelected,
                         " files, folders or ids, none empty or beginning with a dash"));
  }

  std::vector<FieldProblem> Take() { return std::move(problems_); }

 private:
  std::vector<FieldProblem> problems_;
};

}  // namespace

std::string TidyPath(absl::string_view path) {
  const auto says_something = [](absl::string_view part) { return !part.empty() && part != "."; };
  return absl::StrCat(absl::StartsWith(path, "/") ? "/" : "",
                      absl::StrJoin(absl::StrSplit(path, '/', says_something), "/"));
}

std::string HowToReplace(absl::string_view step) {
  return absl::StrCat("To run another, give --", step, ", or in ", kProjectFileName, " set `", step,
                      R"( = "COMMAND"`.)");
}

std::string DigestOf(const v1::RunRequest& request) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    request.SerializeToCodedStream(&coded);
  }
  return Digest().Add(bytes).Hex();
}

v1::Timeouts TimeoutsOf(int seconds) {
  v1::Timeouts timeouts;
  timeouts.set_install(seconds);
  timeouts.set_test(seconds);
  timeouts.set_build(seconds);
  return timeouts;
}

std::vector<FieldProblem> FindProblems(const v1::RunRequest& request) {
  Checker checker;
  checker.CheckSource(request.source());
  checker.CheckCommands(request.commands());
  if (request.has_max_attempts()) {
    checker.RequireRange(request.max_attempts(), 1, kMaxAttempts, "maxAttempts", "maxAttempts");
  }
  checker.Require(v1::Runner_IsValid(request.runner()), "runner", "no such runner");
  checker.CheckEngine(request);
  checker.CheckModelAndAgent(request);
  checker.CheckIssueAndCandidates(request);
  if (request.has_check()) checker.CheckSides(request);
  checker.RequireRange(request.hunks(), 0, kMaxHunks, "hunks", "hunks");
  checker.Require(!request.tolerate_failing() || request.targets().empty(), "tolerateFailing",
                  "tolerateFailing chooses the targets, so none can be given with it");
  checker.Require(!request.fail_fast() || !(request.tolerate_failing() || request.has_check()),
                  "failFast",
                  "failFast needs known targets, so it goes with neither a check nor "
                  "tolerateFailing");
  checker.Require(request.patch_name().size() <= kMaxLabelBytes, "patchName",
                  absl::StrCat("patchName must have at most ", kMaxLabelBytes, " bytes"));
  checker.CheckTimeouts(request.timeouts());
  checker.RequireRange(request.confirm(), 0, kMaxConfirmRounds, "confirm", "confirm");
  checker.Require(std::ranges::none_of(request.targets(), &std::string::empty), "targets",
                  "a target cannot be empty");
  checker.CheckGlobs(request.protect(), "protect");
  checker.CheckGlobs(request.allow(), "allow");
  checker.CheckJunit(request.junit());
  checker.CheckDirectory(request.directory());
  checker.CheckVariables(request.env());
  checker.CheckToolchains(request.toolchains());
  checker.Require(request.as_of().empty() || IsDateOrTime(request.as_of()), "asOf",
                  "asOf must be a date such as 2023-05-31, or a time such as "
                  "2023-05-31T12:00:00Z, not " +
                      Quoted(request.as_of()));
  const absl::Status image = ParseImageName(request.image()).status();
  checker.Require(request.image().empty() || image.ok(), "image",
                  absl::StrCat("image ", image.message()));
  checker.CheckSelection(request.only());
  return checker.Take();
}

}  // namespace fixrunner
