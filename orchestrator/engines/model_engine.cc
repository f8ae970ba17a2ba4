
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/briefing.h"
#include "orchestrator/engines/dialogue.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/env_files.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/engines/toolbox.h"
#include "orchestrator/patches/apply.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kSummaryBytes = 300;
constexpr int kShortestCommandSeconds = 120;

// The start of a reply, up to any code in it, on one line.
std::string Gist(absl::string_view text) {
  for (const absl::string_view end : {"```", "diff --git", "--- "}) {
    text = text.substr(0, text.find(end));
  }
  std::string line = absl::StrReplaceAll(text.substr(0, 2 * kSummaryBytes), {{"\n", " "}});
  absl::RemoveExtraAsciiWhitespace(&line);
  return Shortened(line, kSummaryBytes);
}

bool HoldsDiff(absl::string_view text) {
  const absl::StatusOr<ParsedDiff> parsed = ParseDiff(text);
  return parsed.ok() ? !parsed->files.empty() : absl::StrContains(text, "\n@@");
}

class ModelEngine final : public Engine {
 public:
  ModelEngine(EngineContext context, const EngineSettings& settings)
      : context_(std::move(context)),
        settings_(settings),
        recorder_(context_.record, settings.secrets),
        dialogue_(
            {.model = context_.request.model(),
             .system = std::string(PromptText(
                 context_.phase == EnginePhase::kReproduce ? "reproduce_system.md" : "system.md")),
             .tools = ToolsIn("tools.json")},
            settings, context_.spent, recorder_, context_.stop) {}

  absl::StatusOr<Proposal> Propose(const Feedback& feedback) override {
    if (settings_.model == nullptr) {
      return FailedPrecondition("No model is configured: ", kHowToSetModel);
    }
    recorder_.BeginAttempt(feedback.attempt_number);
    RETURN_IF_ERROR(Brief(feedback));
    ASSIGN_OR_RETURN(Proposal proposal, Work());
    proposal.summary = settings_.secrets.Mask(proposal.summary);
    warnings_.insert(dialogue_.warnings().begin(), dialogue_.warnings().end());
    proposal.warnings.insert(proposal.warnings.end(), warnings_.begin(), warnings_.end());
    proposed_ = proposal.change;
    return proposal;
  }

  bool RanOutOfBudget() const override { return ran_out_; }

 private:
  // One attempt.
  absl::StatusOr<Proposal> Work() {
    for (int stumbles = 0;;) {
      if (const std::string spent = dialogue_.budget().WhySpent(); !spent.empty()) {
        ran_out_ = dialogue_.budget().HasNoTokensOrMoney();
        return GiveUp(spent);
      }
      Toolbox tools(*workspace_, context_, dialogue_.ResultBytes());
      const auto call_tool = [&](const ToolUse& call) {
        return tools.Call(call, CommandSeconds());
      };
      ASSIGN_OR_RETURN(const ModelReply reply, dialogue_.TakeTurn(call_tool));
      if (reply.cut_short) {
        if (++stumbles > Dialogue::kMaxStumbles) return GiveUp(dialogue_.CutShortWarning());
      } else if (!reply.message.calls.empty()) {
        stumbles = 0;
      } else {
        ASSIGN_OR_RETURN(Proposal proposal, Finish(reply.message.text));
        if (!proposal.rejected || ++stumbles > Dialogue::kMaxStumbles) return proposal;
        RETURN_IF_ERROR(dialogue_.Say(
            absl::StrReplaceAll(PromptText("bad_diff.md"), {{"{problem}", proposal.summary}})));
      }
    }
  }

  absl::Status Brief(const Feedback& feedback) {
    if (workspace_ != nullptr)
      return dialogue_.Say(DescribeFeedback(feedback, dialogue_.ResultBytes()));
    ASSIGN_OR_RETURN(EngineWorkspace opened, EngineWorkspace::Open(context_, settings_.secrets));
    workspace_ = std::make_unique<EngineWorkspace>(std::move(opened));
    return dialogue_.Say(DescribeTask(context_, feedback, dialogue_.BriefingBytes()));
  }

  // Enough to run the tests, but no more than is left.
  int CommandSeconds() const {
    const int64_t left = absl::ToInt64Seconds(dialogue_.budget().time_left()) + 1;
    const int usual = std::max(kShortestCommandSeconds, context_.request.timeouts().test());
    return static_cast<int>(std::clamp<int64_t>(left, 1, usual));
  }

  // After a turn with no call. A model that has edited files may quote its diff, so one in the text
  // is taken only if it has not.
  absl::StatusOr<Proposal> Finish(const std::string& text) {
    ASSIGN_OR_RETURN(Proposal proposal, workspace_->Harvest());
    if (!proposal.rejected && proposal.change == proposed_ && HoldsDiff(text)) {
      ASSIGN_OR_RETURN(proposal, TakeDiff(text));
    }
    if (proposal.rejected) return proposal;
    const std::string gist = Gist(text);
    if (proposal.change.empty()) {
      proposal.summary = "The model changed nothing." + (gist.empty() ? "" : " It said: " + gist);
    } else {
      proposal.summary = gist.empty() ? "The model's changes" : gist;
    }
    return proposal;
  }

  // A second diff may be against the first one's result, or stand in its place.
  absl::StatusOr<Proposal> TakeDiff(const std::string& text) {
    // A rejection quotes the file.
    const Tree source = WithChange(context_.source, RemovalOfEnvFiles(context_.source));
    const Tree current = WithChange(source, proposed_);
    absl::StatusOr<AppliedPatch> applied = ApplyDiff(current, text);
    if (!applied.ok()) {
      const absl::StatusOr<AppliedPatch> afresh = ApplyDiff(source, text);
      if (!afresh.ok()) {
        return Proposal{
            .summary = absl::StrCat("The model's diff was rejected: ", applied.status().message()),
            .rejected = true};
      }
      applied = AppliedPatch{ChangeBetween(current, WithChange(source, afresh->change))};
    }
    RETURN_IF_ERROR(workspace_->Write(applied->change));
    return workspace_->Harvest();
  }

  // What the model has changed so far is still worth a test.
  absl::StatusOr<Proposal> GiveUp(const std::string& why) {
    RETURN_IF_ERROR(recorder_.Add(v1::TranscriptEntry::KIND_NOTICE, why));
    ASSIGN_OR_RETURN(Proposal proposal, workspace_->Harvest());
    if (proposal.rejected) return proposal;
    proposal.summary = proposal.change.empty() ? why : "The model's unfinished changes";
    if (!proposal.change.empty()) warnings_.insert(why);
    return proposal;
  }

  const EngineContext context_;
  const EngineSettings& settings_;
  Recorder recorder_;
  Dialogue dialogue_;
  std::unique_ptr<EngineWorkspace> workspace_;
  Change proposed_ = context_.earlier;
  std::set<std::string> warnings_;
  bool ran_out_ = false;
};

}  // namespace

std::unique_ptr<Engine> MakeModelEngine(EngineContext context, const EngineSettings& settings) {
  return std::make_unique<ModelEngine>(std::move(context), settings);
}

}  // namespace fixrunner::orchestrator
