#include "orchestrator/swebench/set_up.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "api/rules/command_line.h"
#include "common/status.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/protection.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/patches/apply.h"
#include "orchestrator/swebench/facts.h"
#include "orchestrator/swebench/script.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::Duration kLongestPullRequest = absl::Hours(2 * 365 * 24);

std::string TextOfTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

// A diff that does not apply changes nothing here. The run says what is wrong with it.
Change ChangeMadeBy(absl::string_view diff, const Tree& source) {
  absl::StatusOr<AppliedPatch> applied = ApplyDiff(source, diff);
  return applied.ok() ? std::move(applied->change) : Change();
}

// Packages from before a Python seldom run on it. Each was out by the start of this year.
std::string FirstDayOf(absl::string_view python) {
  int minor = 0;
  if (!absl::SimpleAtoi(absl::StripPrefix(python, "3."), &minor)) return "";
  return absl::StrCat(2012 + minor, "-01-01");
}

void SetWords(const Words& words, v1::Argv& argv) {
  argv.mutable_words()->Assign(words.begin(), words.end());
}

class RowSetUp {
 public:
  RowSetUp(stored::Task& task, const Tree& source, absl::string_view test_patch)
      : task_(task),
        request_(*task.mutable_request()),
        commands_(*request_.mutable_commands()),
        row_(*task.mutable_swebench()),
        hidden_(ChangeMadeBy(test_patch, source)),
        tree_(WithChange(source, hidden_)),
        facts_(FactsOf(row_, source, request_.revision().tag())) {}

  absl::Status Fill() {
    const bool has_image = !request_.image().empty();
    if (!commands_.has_install() && has_image) commands_.mutable_install();
    const bool installs = !commands_.has_install() || !commands_.install().words().empty();
    if (installs && !has_image) RETURN_IF_ERROR(AddEnvironment());
    if (facts_) commands_.mutable_build();
    if (facts_ && (!has_image || row_.eval_script().empty())) {
      request_.mutable_env()->insert(facts_->env.begin(), facts_->env.end());
      // A script would install again, as some images have only a copy of the source installed.
      if (has_image && facts_->pure) request_.mutable_env()->insert({"PYTHONPATH", "/testbed"});
    }
    // Builds ask git for a version, and a source from an image has no tags.
    if (request_.revision().tag().empty() && has_image && !row_.version().empty()) {
      request_.mutable_revision()->set_tag(row_.version());
    }
    RETURN_IF_ERROR(AddTests(has_image));
    row_.clear_eval_script();
    return absl::OkStatus();
  }

  // The row's own fix shows that an honest one may have to edit these, such as a manifest.
  void Allow(const Change& reference) {
    const Project project{tree_, commands_, ""};
    const Protection protection(project, request_, {});
    for (const auto& [path, file] : reference) {
      if (!hidden_.contains(path) && protection.Covers(path)) request_.add_allow(GlobOfPath(path));
    }
  }

 private:
  absl::Status AddEnvironment() {
    if (request_.as_of().empty()) request_.set_as_of(Date());
    if (!facts_) return absl::OkStatus();
    auto& toolchains = *request_.mutable_toolchains();
    if (facts_->conda.empty() || toolchains.contains("python")) {
      toolchains.insert({"python", facts_->python});
    } else {
      toolchains.insert({"conda", absl::StrCat("python=", facts_->python, " ", facts_->conda)});
    }
    if (commands_.has_install()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Words install, SplitCommand("install", facts_->install, ""));
    SetWords(install, *commands_.mutable_install());
    return absl::OkStatus();
  }

  std::string Date() const {
    std::string date = row_.created_at();
    if (request_.revision().has_committed_at()) {
      const absl::Time committed =
          absl::FromUnixSeconds(request_.revision().committed_at().seconds());
      // A pull request that stayed open got a later base, which may pin later packages.
      const bool was_rebased = facts_ && date < TextOfTime(committed) &&
                               TextOfTime(committed - kLongestPullRequest) < date;
      if (was_rebased || (date.empty() && (facts_ || !commands_.has_install()))) {
        date = TextOfTime(committed);
      }
    }
    if (!facts_ || date.empty()) return date;
    const auto given = request_.toolchains().find("python");
    const bool has_own = given != request_.toolchains().end();
    return std::max(
        {date, facts_->not_before, FirstDayOf(has_own ? given->second : facts_->python)});
  }

  absl::Status AddTests(bool has_image) {
    const bool by_script = !row_.eval_script().empty() && (has_image || !facts_);
    if (commands_.has_test() || (!by_script && !facts_)) {
      if (request_.only().empty()) {
        for (const std::string& path : FilesOfListedTests()) request_.add_only(path);
      }
      return absl::OkStatus();
    }
    Words test;
    if (facts_) {
      ASSIGN_OR_RETURN(test, SplitCommand("test", facts_->test, ""));
    }
    SetWords(test, *task_.mutable_visible_test());
    if (!facts_) {
      v1::Argv& visible = *task_.mutable_visible_test();
      visible = DetectProject(tree_, request_.directory(), {}).commands.test();
      if (visible.words().empty()) visible.add_words("true");
    }
    if (by_script) {
      std::set<std::string> files;
      for (const auto& [path, file] : hidden_) files.insert(path);
      EvalScript script = EvalScript::Read(row_.eval_script(), files);
      // It is written for the image.
      if (!has_image) script.preparation.clear();
      test = {"bash", "-c", script.Runnable()};
    } else {
      std::ranges::copy(Arguments(), std::back_inserter(test));
    }
    SetWords(test, *commands_.mutable_test());
    return absl::OkStatus();
  }

  // Sorted. Only pytest's ids name their files.
  std::set<std::string> FilesOfListedTests() const {
    std::set<std::string> files;
    for (const auto* ids : {&row_.fail_to_pass(), &row_.pass_to_pass()}) {
      for (const std::string& id : *ids) {
        const std::string path = id.substr(0, id.find("::"));
        if (path != id && tree_.contains(path)) files.insert(path);
      }
    }
    return files;
  }

  // A hidden test may be a change to a data file alone, and then the ids say where it is.
  std::set<std::string> Arguments() const {
    static const LazyRE2 kModule = {R"(^\w+ \((\w+(?:\.[a-z_]\w*)*)\.[A-Z])"};
    std::set<std::string> arguments = FilesOfListedTests();
    if (!arguments.empty()) return arguments;
    const std::string folder = facts_->labels_under + "/";
    for (const auto& [path, file] : hidden_) {
      absl::string_view name = path;
      if (!file || !absl::ConsumeSuffix(&name, ".py")) continue;
      if (facts_->labels_under.empty()) {
        arguments.insert(path);
      } else if (absl::ConsumePrefix(&name, folder) && absl::StartsWith(BaseName(name), "test")) {
        arguments.insert(absl::StrReplaceAll(name, {{"/", "."}}));
      }
    }
    if (facts_->labels_under.empty()) return arguments;
    for (const auto* ids : {&row_.fail_to_pass(), &row_.pass_to_pass()}) {
      for (const std::string& id : *ids) {
        const auto module = FirstMatch(id, *kModule);
        if (module &&
            tree_.contains(folder + absl::StrReplaceAll((*module)[1], {{".", "/"}}) + ".py")) {
          arguments.emplace((*module)[1]);
        }
      }
    }
    return arguments;
  }

  stored::Task& task_;
  v1::RunRequest& request_;
  v1::Commands& commands_;
  v1::SwebenchRow& row_;
  const Change hidden_;
  const Tree tree_;
  const std::optional<RepositoryFacts> facts_;
};

}  // namespace

absl::Status SetUpSwebenchRow(stored::Task& task, const Tree& source, absl::string_view test_patch,
                              absl::string_view reference_fix) {
  RowSetUp row(task, source, test_patch);
  RETURN_IF_ERROR(row.Fill());
  row.Allow(ChangeMadeBy(reference_fix, source));
  return absl::OkStatus();
}

bool LeavesRowInstallAlone(const stored::Task& task, const Change& change) {
  const std::optional<RepositoryFacts> facts = FactsOf(task.swebench(), {}, "");
  const auto& install = task.request().commands().install().words();
  return facts && facts->pure && std::ranges::count(install, "-e") > 0 &&
         std::ranges::none_of(change,
                              [](const auto& edit) { return FolderOf(edit.first).empty(); });
}

}  // namespace fixrunner::orchestrator
