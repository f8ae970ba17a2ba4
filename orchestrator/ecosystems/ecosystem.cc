#include "orchestrator/ecosystems/ecosystem.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"

namespace fixrunner::orchestrator {
namespace {

std::vector<Ecosystem>& RegisteredEcosystems() {
  static auto& ecosystems = *new std::vector<Ecosystem>;
  return ecosystems;
}

}  // namespace

RegisterEcosystem::RegisterEcosystem(Ecosystem ecosystem) {
  RegisteredEcosystems().push_back(std::move(ecosystem));
  std::ranges::sort(RegisteredEcosystems(), {},
                    [](const Ecosystem& one) { return std::tie(one.detection_order, one.kinds); });
}

const std::vector<Ecosystem>& Ecosystems() { return RegisteredEcosystems(); }

bool IsSourceOf(const Ecosystem& ecosystem, absl::string_view path) {
  return std::ranges::any_of(ecosystem.extensions, [&](const std::string& ending) {
    return absl::EndsWith(path, ending);
  });
}

Words OfAllEcosystems(Words Ecosystem::* member) {
  Words words;
  for (const Ecosystem& ecosystem : Ecosystems()) {
    words.insert(words.end(), (ecosystem.*member).begin(), (ecosystem.*member).end());
  }
  return words;
}

}  // namespace fixrunner::orchestrator
