#include "orchestrator/runs/hidden_tests.h"

#include <algorithm>

#include "common/status.h"
#include "orchestrator/patches/apply.h"

namespace fixrunner::orchestrator {

absl::StatusOr<HiddenTests> HiddenTests::Apply(const Tree& source, const std::string& diff) {
  ASSIGN_OR_RETURN(AppliedPatch applied, ApplyDiff(source, diff));
  return HiddenTests(source, diff, std::move(applied.change));
}

Change HiddenTests::PutOnTopOf(SiftedChange& offered, const Protection& protection) const {
  const auto set_aside_if = [&](const auto& is_in_the_way) {
    std::erase_if(offered.kept, [&](const auto& edit) {
      if (!is_in_the_way(edit.first)) return false;
      if (std::ranges::count(offered.set_aside, edit.first) == 0) {
        offered.set_aside.push_back(edit.first);
      }
      return true;
    });
  };
  set_aside_if([&](const std::string& path) {
    return protection.Covers(path) || (change_.contains(path) && !source_.contains(path));
  });

  // Where tests lie inside a source file, both the fix and the tests change it.
  const auto is_shared = [&](const std::string& path) { return change_.contains(path); };
  Change both;
  if (std::ranges::any_of(offered.kept, is_shared, &Change::value_type::first)) {
    absl::StatusOr<AppliedPatch> again = ApplyDiff(WithChange(source_, offered.kept), diff_);
    if (again.ok()) {
      both = std::move(again->change);
    } else {
      set_aside_if(is_shared);
    }
  }
  both.insert(offered.kept.begin(), offered.kept.end());
  std::erase_if(both, [&](const auto& edit) { return !offered.kept.contains(edit.first); });
  return protection.Sift(both).kept;
}

}  // namespace fixrunner::orchestrator
