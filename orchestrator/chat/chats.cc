#include "orchestrator/chat/chats.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "api/rules/busy.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/chat/chat_files.h"
#include "orchestrator/chat/chat_text.h"
#include "orchestrator/chat/history.h"
#include "orchestrator/chat/tool.h"

namespace fixrunner::orchestrator {
namespace {

using Done = v1::ChatEvent::Done;

constexpr int kMaxTurns = 8;
constexpr int64_t kReplyTokens = 4096;
constexpr size_t kMaxPromptBytes = 128 << 10;
// It must fit in the client's next request.
constexpr int64_t kMaxHistoryBytes = 1 << 20;
// Cautious: programs print numbers, which take more tokens than prose.
constexpr int64_t kBytesPerToken = 2;

// One request: the model and the interpreter take turns until the model makes no call.
class ChatLoop {
 public:
  ChatLoop(const ChatSettings& settings, Interpreter& interpreter, const v1::AskRequest& request,
           const ChatEventSink& emit, std::stop_token stop)
      : settings_(settings),
        interpreter_(interpreter),
        emit_(emit),
        stop_(std::move(stop)),
        reply_tokens_(std::min(kReplyTokens, settings.context_tokens / 4)),
        history_(settings.provider, request.history()) {
    *run_.mutable_files() = request.files();
    const std::string files = IntroduceFiles(*run_.mutable_files(), history_);
    history_.AddPrompt(absl::StrCat(absl::StripAsciiWhitespace(request.prompt()),
                                    files.empty() ? "" : "\n\n", files));
  }

  absl::Status Run() {
    if (const absl::Status fits = CheckProgramFiles(run_.files()); !fits.ok()) {
      return WithContext(fits, "as UTF-8");
    }
    ASSIGN_OR_RETURN(offer_, interpreter_.Describe(stop_));
    for (int turn = 0; turn < kMaxTurns; ++turn) {
      const absl::Time start = absl::Now();
      ASSIGN_OR_RETURN(const ModelReply reply, AskModel(turn));
      const absl::Duration generation = absl::Now() - start;
      history_.AddReply(reply.message);
      if (reply.message.calls.empty()) {
        return Finish(reply.cut_short ? Done::LIMIT_TOKENS : Done::LIMIT_UNSPECIFIED);
      }
      for (const ToolUse& call : reply.message.calls) {
        ASSIGN_OR_RETURN(CallResult result, Answer(call, reply.cut_short, generation));
        history_.AddResult(std::move(result));
      }
    }
    return Finish(Done::LIMIT_TURNS);
  }

 private:
  absl::StatusOr<ModelReply> AskModel(int turn) {
    FitHistory();
    Prompt prompt = {.model = settings_.model_name,
                     .system = absl::StrReplaceAll(ChatText("system.md"),
                                                   {{"{turns}", absl::StrCat(kMaxTurns)}}),
                     .tools = {DescribeTool(offer_)},
                     .max_reply_tokens = reply_tokens_};
    TurnText text(turn, emit_);
    const ReplyListener listener = {.on_text = std::bind_front(&TurnText::Add, &text),
                                    .on_retry = [&](absl::string_view notice) {
                                      text.Retry();
                                      v1::ChatEvent event;
                                      event.mutable_retry()->set_notice(ToValidUtf8(notice));
                                      emit_(event);
                                    }};
    absl::StatusOr<ModelReply> reply;
    do {
      prompt.messages = history_.messages();
      reply = settings_.model->Complete(prompt, listener, stop_);
      if (!reply.ok()) text.Retry();
    } while (absl::IsOutOfRange(reply.status()) && ShrinkHistory());
    RETURN_IF_ERROR(reply.status());
    text.Finish();
    if (reply->dropped_reasoning) history_.DropReasoning();
    if (!reply->warning.empty()) loss_ = reply->warning;
    return reply;
  }

  absl::StatusOr<CallResult> Answer(const ToolUse& call, bool cut_short,
                                    absl::Duration generation) {
    const absl::StatusOr<v1::Program> program = ReadCall(call, cut_short);
    if (!program.ok()) {
      return CallResult{
          call.id, absl::StrCat("error: invalid arguments: ", program.status().message()), true};
    }
    const int id = next_id_++;
    v1::ChatEvent event;
    v1::ChatEvent::ToolStart& start = *event.mutable_tool_start();
    start.set_id(id);
    *start.mutable_program() = *program;
    start.set_gen_ms(absl::ToInt64Milliseconds(generation));
    *start.mutable_allowed_hosts() = offer_.allowed_hosts();
    emit_(event);

    ASSIGN_OR_RETURN(const v1::ProgramResult result, RunProgram(*program));
    event.mutable_tool_end()->set_id(id);
    *event.mutable_tool_end()->mutable_result() = result;
    emit_(event);
    const std::string written = KeepWrittenFiles(result.files(), *run_.mutable_files());
    return CallResult{call.id, ResultText(*program, result, written), result.has_error()};
  }

  // A lost executor is the program's error, so that the model can try again.
  absl::StatusOr<v1::ProgramResult> RunProgram(const v1::Program& program) {
    *run_.mutable_program() = program;
    absl::StatusOr<v1::RunProgramResponse> response = interpreter_.Run(run_, stop_);
    if (stop_.stop_requested()) return absl::CancelledError("the chat was stopped");
    if (response.ok()) {
      run_.mutable_store()->swap(*response->mutable_store());
      return response->result();
    }
    v1::ProgramResult result;
    result.set_error(absl::StrCat("sandbox error: ", response.status().message()));
    return result;
  }

  void FitHistory(int64_t at_most = kMaxHistoryBytes) {
    const int64_t bytes = (settings_.context_tokens - reply_tokens_) * kBytesPerToken;
    if (history_.Fit(std::min(bytes, at_most))) {
      loss_ =
          "The conversation outgrew the model's context window (MODEL_CONTEXT_TOKENS), so "
          "the middle of long outputs, or early messages, were left out.";
    }
  }

  // For a history that the server refused as too long. False if nothing is left to trim.
  bool ShrinkHistory() {
    const size_t before = history_.Bytes();
    FitHistory(static_cast<int64_t>(before) * 6 / 10);
    return history_.Bytes() < before;
  }

  absl::Status Finish(Done::Limit limit) {
    FitHistory();
    std::string notice;
    if (limit == Done::LIMIT_TURNS) {
      notice = absl::StrCat("The model used all ", kMaxTurns, " turns before it had an answer. ");
    } else if (limit == Done::LIMIT_TOKENS) {
      notice = absl::StrCat("The answer was cut off at ", reply_tokens_, " tokens. ");
    }
    v1::ChatEvent event;
    event.mutable_done()->set_history(history_.ToJson());
    event.mutable_done()->set_stopped_by(limit);
    event.mutable_done()->set_notice(std::string(absl::StripAsciiWhitespace(notice + loss_)));
    emit_(event);
    return absl::OkStatus();
  }

  const ChatSettings& settings_;
  Interpreter& interpreter_;
  const ChatEventSink& emit_;
  const std::stop_token stop_;
  const int64_t reply_tokens_;

  History history_;
  v1::InterpreterOffer offer_;
  // Carries the store and the files from one program to the next.
  v1::RunProgramRequest run_;
  int next_id_ = 0;
  // A sentence on what the model did not get to see, or empty.
  std::string loss_;
};

}  // namespace

absl::Status Chats::Ask(const v1::AskRequest& request, const ChatEventSink& emit,
                        std::stop_token stop) {
  if (absl::StripAsciiWhitespace(request.prompt()).empty()) {
    return Invalid("the prompt is blank");
  }
  if (request.prompt().size() > kMaxPromptBytes) {
    return absl::OutOfRangeError("the prompt is over the limit of 128 KiB");
  }
  RETURN_IF_ERROR(CheckProgramFiles(request.files()));
  const absl::Cleanup leave = [this] { --under_way_; };
  if (++under_way_ > settings_.max_parallel) {
    return BusyError(absl::StrCat("too many chats are under way (MAX_PARALLEL_CHATS is ",
                                  settings_.max_parallel, "): try again soon"));
  }
  v1::ChatEvent accepted;
  accepted.mutable_accepted();
  emit(accepted);
  if (settings_.model == nullptr) {
    return FailedPrecondition("no model is configured: " + settings_.how_to_set_model);
  }
  return ChatLoop(settings_, interpreter_, request, emit, std::move(stop)).Run();
}

}  // namespace fixrunner::orchestrator
