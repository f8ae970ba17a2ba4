#include "orchestrator/engines/task_variables.h"

#include <re2/re2.h>

#include "common/status.h"
#include "common/text.h"

namespace fixrunner::orchestrator {

absl::StatusOr<KeyValues> ExpandVariables(
    const google::protobuf::Map<std::string, std::string>& given, const KeyValues* granted) {
  static const LazyRE2 kTemplate = {R"(\$\{([^}:]+)(:-(.*))?\})"};
  KeyValues variables(given.begin(), given.end());
  for (auto& [name, value] : variables) {
    std::string wanted;
    std::string tail;
    std::string otherwise;
    if (!RE2::FullMatch(value, *kTemplate, &wanted, &tail, &otherwise)) continue;
    if (granted != nullptr && granted->contains(wanted)) {
      value = granted->at(wanted);
    } else if (!tail.empty()) {
      value = otherwise;
    } else {
      return FailedPrecondition(
          "its variable ", Quoted(name), " needs the value of ", Quoted(wanted),
          granted != nullptr ? ". Set that, and name it in AGENT_ENV"
                             : ", and a network client gets none of the server's");
    }
  }
  return variables;
}

}  // namespace fixrunner::orchestrator
