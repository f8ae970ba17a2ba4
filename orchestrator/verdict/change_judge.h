#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/verdict/judge.h"

// Judges a change together with the tests that it brings.

namespace fixrunner::orchestrator {

using IdSet = std::set<std::string, std::less<>>;

// How the head's tests come from the base's.
struct Lineage {
  // From the id that a test had to the one that it has, where they differ.
  std::map<std::string, std::string, std::less<>> renamed;
  // The head's tests whose text is new or may have changed, and those of which that is certain.
  IdSet edited;
  IdSet surely_edited;
  // Those that lie in a new source file.
  IdSet in_new_source;
  // Those that a change of settings alone defines anew, so that undoing it undoes the test.
  IdSet redefined;
  // Of the base's tests that the head lacks: those whose file is unchanged, and those that the user
  // allows the change to remove.
  IdSet lost_from_same_file;
  IdSet may_go;
};

// The runs of each tree. The first of each has all its tests, and the others confirm it. A tree
// that did not install has a run with the install's exit and no tests.
struct ChangeObservations {
  std::vector<TestRun> base;
  std::vector<TestRun> head;
  // The head's tests without the source edits.
  std::vector<TestRun> without;
  // The base's tests on the head's code, in each way that was tried.
  std::vector<std::vector<TestRun>> old;
  Lineage lineage;
  std::vector<std::string> targets;
  bool edits_source = true;
  bool edits_only_tests = false;
  // Its build script may then fail without the source for no other reason.
  bool adds_source_but_no_test = false;
  bool base_installs = true;
};

struct ChangeJudgement {
  // Regressed, not fixed, flaky, fixed or unproven.
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  std::string message;
  // Less `settings_changed`, `hunks`, `suspicious`, `failures` and `control`.
  v1::Evidence evidence;
  // As in Judgement.
  std::vector<std::string> undecided;
  // Removed tests whose old version has not yet had its say on the new code.
  std::vector<std::string> untried;
  // What further runs of each tree would confirm. One of the head is always of use.
  bool hangs_on_base = false;
  bool hangs_on_without = false;
  bool hangs_on_old = false;
};

ChangeJudgement JudgeChange(const ChangeObservations& seen);

}  // namespace fixrunner::orchestrator
