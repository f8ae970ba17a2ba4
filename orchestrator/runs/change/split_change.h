#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/protection.h"

namespace fixrunner::orchestrator {

// A change, sorted into test, settings and source edits, and the trees that tell them apart.
struct SplitChange {
  // The head without its source edits or, if it edits no code, without its settings edits too.
  Tree without;
  bool edits_code = false;
  // The head's source and dependencies, under the base's tests and the settings of its runner.
  Tree old_tests;
  // The same under the base's manifests too, since they may hold such settings.
  Tree old_manifests;
  // The head without its source edits, and no more.
  Tree old_source;
  std::vector<std::string> settings;
  // The files with an edit to their tests or data, and those with one to their source.
  std::set<std::string> tests;
  std::set<std::string> sources;
};

// Each protection is of its own tree.
SplitChange Split(const Tree& base, const Protection& of_base, const Tree& head,
                  const Protection& of_head);

// The files whose tests may run differently on `tree` and on `like`. Empty if that may be any.
std::vector<std::string> TestFilesAffected(const SplitChange& change, const Tree& tree,
                                           const Tree& like);

}  // namespace fixrunner::orchestrator
