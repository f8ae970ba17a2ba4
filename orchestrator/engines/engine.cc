#include "orchestrator/engines/engine.h"

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/engines/shell_engine.h"
#include "orchestrator/patches/apply.h"

namespace fixrunner::orchestrator {
namespace {

// Offers the request's own patch or edits, whatever the feedback.
class GivenPatch final : public Engine {
 public:
  GivenPatch(EngineContext context, std::string summary)
      : request_(std::move(context.request)),
        source_(context.source),
        is_protected_(std::move(context.is_protected)),
        summary_(std::move(summary)) {}

  absl::StatusOr<Proposal> Propose(const Feedback& /*feedback*/) override {
    absl::StatusOr<AppliedPatch> applied = ApplyGiven(request_, source_, is_protected_);
    if (!applied.ok()) {
      return Proposal{
          .summary = absl::StrCat("The patch was rejected: ", applied.status().message()),
          .rejected = true};
    }
    const bool is_empty = applied->change.empty();
    return Proposal{.change = std::move(applied->change),
                    .summary = is_empty ? "The patch changes nothing." : summary_,
                    .warnings = std::move(applied->warnings),
                    .set_aside = std::move(applied->set_aside)};
  }

 private:
  const v1::RunRequest request_;
  const Tree& source_;
  const IsProtected is_protected_;
  const std::string summary_;
};

class NoEngine final : public Engine {
 public:
  explicit NoEngine(bool has_model) : has_model_(has_model) {}

  absl::StatusOr<Proposal> Propose(const Feedback& /*feedback*/) override {
    if (has_model_) return Proposal{.summary = "Only the tests were asked for."};
    return Proposal{.summary = absl::StrCat("For a fix, give --patch FILE or --agent CMD (in a "
                                            "request: `patch`, `edits` or `agent`). For a model, ",
                                            kHowToSetModel, ".")};
  }

 private:
  const bool has_model_;
};

}  // namespace

std::unique_ptr<Engine> MakeEngine(EngineContext context, const EngineSettings& settings) {
  const v1::RunRequest& request = context.request;
  switch (request.engine()) {
    case v1::ENGINE_REFERENCE:
      return std::make_unique<GivenPatch>(context, context.reference_summary);
    case v1::ENGINE_PATCH:
      return std::make_unique<GivenPatch>(
          context, request.has_patch() ? "The given patch" : "The given edits");
    case v1::ENGINE_MODEL:
      if (context.container) return MakeShellEngine(std::move(context), settings);
      return MakeModelEngine(std::move(context), settings);
    case v1::ENGINE_AGENT:
      return MakeAgentEngine(std::move(context), settings);
    default:
      return std::make_unique<NoEngine>(settings.model != nullptr);
  }
}

absl::Status CheckPatchPaths(const v1::RunRequest& request, const Tree& source) {
  if (request.engine() != v1::ENGINE_PATCH) return absl::OkStatus();
  const absl::Status status = ApplyGiven(request, source).status();
  return absl::IsInvalidArgument(status) ? status : absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
