#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "orchestrator/ecosystems/protection.h"

namespace fixrunner::orchestrator {

// Tests that go on top of the source and of every candidate, and that no engine sees.
class HiddenTests {
 public:
  // The arguments must outlive it. A blank diff hides nothing. An error: it does not apply.
  static absl::StatusOr<HiddenTests> Apply(const Tree& source, const std::string& diff);

  bool empty() const { return change_.empty(); }
  const Tree& plain_source() const { return source_; }
  // The source with the tests in it.
  const Tree& tree() const { return empty() ? source_ : tree_; }

  // What makes the candidate of `tree()`. The edits of `offered`, a change to the plain source,
  // that would displace hidden tests are moved to its `set_aside`. `protection` is that of
  // `tree()`.
  Change PutOnTopOf(SiftedChange& offered, const Protection& protection) const;

 private:
  HiddenTests(const Tree& source, const std::string& diff, Change change)
      : source_(source),
        diff_(diff),
        change_(std::move(change)),
        tree_(empty() ? Tree() : WithChange(source, change_)) {}

  const Tree& source_;
  const std::string& diff_;
  Change change_;
  Tree tree_;
};

}  // namespace fixrunner::orchestrator
