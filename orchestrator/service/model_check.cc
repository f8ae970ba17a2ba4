#include "orchestrator/service/model_check.h"

#include <stop_token>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "api/rules/finding.h"
#include "common/status.h"
#include "orchestrator/engines/dialogue.h"
#include "orchestrator/models/model.h"
#include "orchestrator/models/retirements.h"

namespace fixrunner::orchestrator {
namespace {

absl::StatusOr<ModelReply> CallModelOnce(const EngineSettings& engines) {
  RETURN_IF_ERROR(engines.CheckBudgetFor(engines.default_model));
  std::stop_source first_failure;
  std::string problem;
  const auto give_up = [&](absl::string_view notice) {
    problem = std::string(notice.substr(0, notice.rfind(" Retry ")));
    first_failure.request_stop();
  };
  absl::StatusOr<ModelReply> reply =
      engines.model->Complete({.model = engines.default_model,
                               .system = "This is a test of the connection. There is no task.",
                               .tools = ToolsIn("tools.json"),
                               .messages = {{.text = "Say OK."}},
                               .max_reply_tokens = engines.reply_tokens},
                              {.on_retry = give_up}, first_failure.get_token());
  if (!problem.empty()) return absl::UnavailableError(problem);
  return reply;
}

}  // namespace

v1::Finding CheckModel(const EngineSettings& engines) {
  const auto warn = [](const std::string& what, const std::string& remedy) {
    return MakeFinding("model", v1::Finding::LEVEL_WARNING, what, remedy);
  };
  if (engines.model == nullptr) {
    return warn("none is configured, so a fix must come from --patch or --agent",
                absl::StrCat("For a model, ", kHowToSetModel, "."));
  }
  const std::string name = absl::StrCat(engines.default_model, " (", engines.provider, ")");
  const absl::StatusOr<ModelReply> reply = CallModelOnce(engines);
  if (!reply.ok()) {
    // A refusal ends with its own remedy.
    return warn(absl::StrCat(name, ": ", reply.status().message()),
                absl::IsUnavailable(reply.status())
                    ? "Check that the server is running, and that MODEL_BASE_URL is its address."
                    : "");
  }
  if (reply->cut_short) {
    return warn(absl::StrCat(name, " used all ", engines.reply_tokens, " tokens on a short answer"),
                "Raise MODEL_REPLY_TOKENS and MODEL_CONTEXT_TOKENS, or lower MODEL_THINKING.");
  }
  const Retirement retirement = RetirementOf(engines.default_model, absl::Now());
  if (!retirement.what.empty()) {
    return warn(absl::StrCat(name, " answers, but ", retirement.what), retirement.remedy);
  }
  return MakeFinding("model", v1::Finding::LEVEL_OK, name + " answers");
}

}  // namespace fixrunner::orchestrator
