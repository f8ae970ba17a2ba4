#include "cli/mine/row.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "api/client/queries.h"
#include "cli/view/phrases.h"

namespace fixrunner::cli {
namespace {

std::vector<std::string> ListOf(const Strings& strings) { return {strings.begin(), strings.end()}; }

void AddUnlessEmpty(Row& row, const char* key, const auto& value) {
  if (!value.empty()) row[key] = value;
}

absl::StatusOr<v1::ListTestsResponse> TestsOf(const v1::Run& run, v1::Phase phase, Client& client) {
  const auto attempt = std::ranges::find(run.attempts(), phase, &v1::Attempt::phase);
  if (attempt == run.attempts().end()) return v1::ListTestsResponse();
  return ReadTests(client, run.id(), attempt->number());
}

absl::StatusOr<v1::NamedTests> TestsToName(const v1::TaskDraft& draft, const v1::Run& check,
                                           Client& client) {
  const v1::Evidence& evidence = check.evidence();
  ASSIGN_OR_RETURN(const auto before, TestsOf(check, v1::PHASE_INITIAL_TEST, client));
  ASSIGN_OR_RETURN(const auto after, TestsOf(check, v1::PHASE_AFTER_PATCH, client));
  const std::vector<std::string> fixed = SteadilyFixed(evidence);
  const std::set<std::string> targets(fixed.begin(), fixed.end());
  // An id that only one run has shown may differ in the next.
  std::set<std::string> lasting(evidence.vacuous().begin(), evidence.vacuous().end());
  for (const v1::TestResult& test : before.tests()) lasting.insert(test.id());
  for (const std::string& id : evidence.flaky()) lasting.erase(id);
  for (const std::string& id : evidence.unsteady_before()) lasting.erase(id);

  v1::NamedTests named;
  for (const v1::TestResult& test : after.tests()) {
    // The tests inside a new source file come with the fix, so no other fix would have them.
    if (test.status() != v1::TestResult::STATUS_PASSED || test.retried() ||
        std::ranges::count(draft.added_files(), test.file()) > 0) {
      continue;
    }
    if (targets.contains(test.id())) {
      named.add_targets(test.id());
    } else if (lasting.contains(test.id())) {
      named.add_must_still_pass(test.id());
    }
  }
  return named;
}

void AddEvidence(const v1::Evidence& evidence, Row& row) {
  Row& marks = row["marks"];
  int untried = 0;
  for (const v1::Hunk& hunk : evidence.hunks()) {
    untried += hunk.state() == v1::Hunk::STATE_NOT_TRIED ? 1 : 0;
    if (hunk.state() == v1::Hunk::STATE_UNTESTED) {
      marks["untested"].push_back(absl::StrCat(hunk.path(), ":", hunk.line()));
    }
  }
  AddUnlessEmpty(marks, "flaky", ListOf(evidence.flaky()));
  if (evidence.kind() == v1::Evidence::KIND_EXIT_CODE) marks["exitCodeOnly"] = true;
  if (untried > 0) row["untriedHunks"] = untried;
}

}  // namespace

Row KeysOfFlags(const v1::RunRequest& request) {
  using Pairs = std::map<std::string, std::string>;
  Row row = Row::object();
  const v1::Commands& commands = request.commands();
  if (commands.has_install()) row["commands"]["install"] = ListOf(commands.install().words());
  if (commands.has_test()) row["commands"]["test"] = ListOf(commands.test().words());
  if (commands.has_build()) row["commands"]["build"] = ListOf(commands.build().words());
  if (request.has_timeouts()) row["timeout"] = request.timeouts().test();
  AddUnlessEmpty(row, "asOf", request.as_of());
  AddUnlessEmpty(row, "directory", request.directory());
  AddUnlessEmpty(row, "image", request.image());
  AddUnlessEmpty(row, "junit", request.junit());
  AddUnlessEmpty(row, "env", Pairs(request.env().begin(), request.env().end()));
  AddUnlessEmpty(row, "toolchains",
                 Pairs(request.toolchains().begin(), request.toolchains().end()));
  AddUnlessEmpty(row, "only", ListOf(request.only()));
  AddUnlessEmpty(row, "protect", ListOf(request.protect()));
  AddUnlessEmpty(row, "allow", ListOf(request.allow()));
  return row;
}

Row MarksOf(const Prospect& prospect) {
  constexpr size_t kShortestInstructionBytes = 25;
  Row marks = Row::object();
  for (const std::string& name : prospect.draft.new_names()) {
    const RE2 word(absl::StrCat(R"((^|\W))", RE2::QuoteMeta(name), R"(($|\W))"));
    if (!RE2::PartialMatch(prospect.instruction, word)) marks["newNames"].push_back(name);
  }
  AddUnlessEmpty(marks, "manifests", ListOf(prospect.draft.manifests()));
  if (prospect.instruction.size() < kShortestInstructionBytes) marks["shortInstruction"] = true;
  return marks;
}

std::vector<std::string> SteadilyFixed(const v1::Evidence& evidence) {
  std::vector<std::string> ids = ListOf(evidence.fixed());
  std::erase_if(ids, [&](const std::string& id) {
    return std::ranges::count(evidence.unsteady_before(), id) > 0;
  });
  return ids;
}

absl::StatusOr<Row> RowOf(const Prospect& prospect, const v1::Run& check, Client& client) {
  ASSIGN_OR_RETURN(const v1::NamedTests tests, TestsToName(prospect.draft, check, client));
  if (check.evidence().kind() == v1::Evidence::KIND_PER_TEST && tests.targets().empty()) {
    return Row();
  }
  const v1::RunRequest& request = prospect.request;
  const v1::GitSource& git = request.source().git();
  Row row = {{"id", prospect.id},
             {"commit", git.ref()},
             {"instruction", prospect.instruction},
             {"marks", MarksOf(prospect)},
             {"fixLines", prospect.draft.fix_lines()}};
  AddEvidence(check.evidence(), row);
  row["source"] = {{"path", kSourcesName},
                   {"ref", absl::StrCat(kBranchPrefix, request.check().base())}};
  if (!git.install_ref().empty()) {
    row["source"]["installRef"] = absl::StrCat(kBranchPrefix, git.install_ref());
  }
  if (const v1::Revision& revision = request.revision(); !revision.tag().empty()) {
    row["revision"] = {{"tag", revision.tag()}, {"distance", revision.distance()}};
  }
  row.update(KeysOfFlags(request));
  row["referencePatch"] = absl::StrCat("patches/", prospect.id, ".fix.diff");
  row["testPatch"] = absl::StrCat("patches/", prospect.id, ".tests.diff");
  AddUnlessEmpty(row, "targets", ListOf(tests.targets()));
  AddUnlessEmpty(row, "mustStillPass", ListOf(tests.must_still_pass()));
  return row;
}

}  // namespace fixrunner::cli
