#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner {

inline v1::Finding MakeFinding(absl::string_view topic, v1::Finding::Level level,
                               absl::string_view detail, absl::string_view remedy = "") {
  v1::Finding finding;
  finding.set_topic(std::string(topic));
  finding.set_level(level);
  finding.set_detail(std::string(detail));
  finding.set_remedy(std::string(remedy));
  return finding;
}

}  // namespace fixrunner
