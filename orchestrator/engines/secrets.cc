#include "orchestrator/engines/secrets.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace fixrunner::orchestrator {

void Secrets::Add(absl::string_view name, const std::string& value) {
  constexpr size_t kShortestSecret = 8;
  const auto is_same = [&](const auto& known) { return known.first == value; };
  if (value.size() >= kShortestSecret && std::ranges::none_of(masks_by_value_, is_same)) {
    masks_by_value_.emplace_back(value, absl::StrCat("[", name, "]"));
  }
}

std::string Secrets::Mask(absl::string_view text) const {
  return absl::StrReplaceAll(text, masks_by_value_);
}

std::string Secrets::TakeMasked(std::string& pending) const {
  std::string masked = Mask(pending);
  size_t held = 0;
  for (const auto& [value, mask] : masks_by_value_) {
    for (size_t size = std::min(value.size() - 1, masked.size()); size > held; --size) {
      if (absl::EndsWith(masked, absl::string_view(value).substr(0, size))) held = size;
    }
  }
  pending = masked.substr(masked.size() - held);
  masked.resize(masked.size() - held);
  return masked;
}

std::string Secrets::FindAdded(absl::string_view before, absl::string_view after) const {
  for (const auto& [value, mask] : masks_by_value_) {
    if (absl::StrContains(after, value) && !absl::StrContains(before, value)) return mask;
  }
  return "";
}

}  // namespace fixrunner::orchestrator
