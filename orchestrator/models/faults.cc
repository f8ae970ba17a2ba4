#include "orchestrator/models/faults.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/lenient_json.h"
#include "common/text.h"
#include "orchestrator/models/retirements.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::TextAt;
using nlohmann::json;
using enum absl::StatusCode;

constexpr size_t kMaxShownBytes = 400;
// A shorter key is a local server's placeholder, and masking it would garble every word.
constexpr size_t kLeastKeyBytes = 4;
constexpr char kCheckAddress[] =
    "Check that MODEL_BASE_URL is the API's address, and MODEL_PROVIDER the API that it speaks.";

// No status or code is common to the servers, so their words tell.
const LazyRE2 kOverflow = {
    "(?i)prompt (is )?too long|exceed context limit"       // Anthropic, Ollama
    "|context_length_exceeded|maximum context length"      // OpenAI, vLLM, DeepSeek, OpenRouter
    "|exceed_context_size|context size has been exceeded"  // llama.cpp
    "|exceeds? the (available |model's )?context|maximum model length|context length (of|is) only"
    "|(longer|greater) than the (model's )?context length"                 // SGLang, LM Studio
    "|`inputs` (tokens \\+ `max_new_tokens` must be|must have less than)"  // TGI
    "|maximum prompt length|exceeded model token limit"                    // xAI, Moonshot
    "|input is too long|exceeds the maximum number of tokens"};            // Bedrock, Gemini
const LazyRE2 kQuotaSpent = {
    "(?i)insufficient_quota|billing_error|credit balance is too low|specified .*usage limits"};
const LazyRE2 kBadKey = {"(?i)api[ _-]?key (is )?not valid|(invalid|incorrect)[ _]api[ _]key"};
const LazyRE2 kNoSuchModel = {
    R"((?i)model_not_found|(invalid|unknown|no such|not a valid) model|"model: )"
    R"(|model\b.{0,200}(not found|not exist|been (deprecated|retired|shut down)))"};
const LazyRE2 kWantsResponses = {"(?i)v1/responses|(use|only .{0,30}) the responses api"};
const LazyRE2 kStaleReasoning = {
    "(?i)invalid .?signature.? in .?thinking|invalid_encrypted_content"
    "|invalid .?data.? in .?redacted_thinking"};
const LazyRE2 kAboutThinking = {"(?i)thinking|effort"};
const LazyRE2 kAboutReplyLength = {"max_(completion_|output_)?tokens"};

bool Says(const std::string& body, const LazyRE2& words) { return RE2::PartialMatch(body, *words); }

std::string MessageIn(const std::string& body) {
  const json answer = lenient::ParseObject(body);
  for (const std::string* text : {&TextAt(At(answer, "error"), "message"), &TextAt(answer, "error"),
                                  &TextAt(answer, "message"), &TextAt(answer, "detail")}) {
    if (!text->empty()) return *text;
  }
  return body;
}

// OpenRouter's own message says only that its provider failed, and the provider's is beside it.
std::string WholeMessageIn(const std::string& body) {
  const json answer = lenient::ParseObject(body);
  const json& metadata = At(At(answer, "error"), "metadata");
  const json& raw = At(metadata, "raw");
  if (raw.is_null()) return MessageIn(body);
  const std::string& provider = TextAt(metadata, "provider_name");
  return absl::StrCat(MessageIn(body), provider.empty() ? "" : " (" + provider + ")", ": ",
                      MessageIn(raw.is_string() ? raw.get<std::string>() : lenient::Print(raw)));
}

// The HTTP status that an error in a stream would have had by itself.
int StatusOfEvent(const json& event) {
  const json& error = At(event, "error").is_object() ? At(event, "error") : event;
  if (const int64_t code = lenient::CountAt(error, "code"); code >= 400 && code < 600) {
    return static_cast<int>(code);
  }
  const std::string& type = TextAt(error, "type");
  const std::string& code = TextAt(error, "code");
  if (code == "rate_limit_exceeded") return 429;
  if (type == "invalid_request_error" || code == "invalid_prompt" ||
      absl::StrContains(code, "_policy")) {
    return 400;
  }
  if (type == "authentication_error") return 401;
  if (type == "permission_error") return 403;
  if (type == "not_found_error") return 404;
  return type == "rate_limit_error" ? 429 : 500;
}

}  // namespace

Fault FaultReader::OfTransport(const absl::Status& status) const {
  const std::string why = Shown(status.message());
  switch (status.code()) {
    case kCancelled:
      return {kCancelled, "The call to the model was cancelled"};
    case kUnavailable:
      return {kUnavailable, absl::StrCat(Server(), " cannot be reached: ", why),
              "Check that it is running, and that MODEL_BASE_URL is its address."};
    case kInvalidArgument:
      return {kFailedPrecondition, absl::StrCat(Server(), " cannot be called: ", why),
              "Check MODEL_BASE_URL and MODEL_API_KEY."};
    case kFailedPrecondition:
      return {kFailedPrecondition, absl::StrCat(Server(), " is not trusted: ", why),
              "Check MODEL_BASE_URL, or add the server's authority to the system's certificates."};
    case kResourceExhausted:
      return {kAborted, absl::StrCat(Server(), " sent too much: ", why)};
    default:
      return {kUnavailable, absl::StrCat(Server(), " broke off its reply: ", why)};
  }
}

Fault FaultReader::OfResponse(const HttpResponse& response) const {
  const bool moved = response.status / 100 == 3;
  Fault fault = Classify(response.status, absl::StrCat("answered ", response.status),
                         moved ? "moved to " + response.Header("location") : response.body);
  fault.retry_after = response.RetryAfter(absl::Now());
  if (uint32_t ms = 0; absl::SimpleAtoi(response.Header("retry-after-ms"), &ms)) {
    fault.retry_after = absl::Milliseconds(ms);
  }
  if (fault.code == kUnavailable && response.Header("x-should-retry") == "false") {
    fault.code = kAborted;
  }
  return fault;
}

Fault FaultReader::OfEvent(const json& event) const {
  Fault fault = Classify(StatusOfEvent(event), "sent an error", lenient::Print(event));
  // The reply may have begun, so this is not a refusal to be reworded in silence.
  fault.refusal.clear();
  fault.over = Fault::Over::kOther;
  return fault;
}

Fault FaultReader::OfStranger(absl::string_view body) const {
  return {kFailedPrecondition, absl::StrCat(Server(), " gave no model's reply: ", Shown(body)),
          kCheckAddress};
}

Fault FaultReader::Classify(int status, const std::string& heading, const std::string& body) const {
  const std::string message = WholeMessageIn(body);
  const std::string said = Shown(message);
  const std::string what = absl::StrCat(Server(), " ", heading, said.empty() ? "" : ": ", said);
  // The body has the codes, and the message is free of JSON's escapes.
  const std::string words = absl::StrCat(body, "\n", message);
  if (status == 402 || Says(words, kQuotaSpent)) {
    return {kAborted, what, "The account's quota is spent: add to it, or change MODEL_API_KEY."};
  }
  if (status == 413 || (status != 429 && Says(words, kOverflow))) {
    return {kOutOfRange, what, "Set MODEL_CONTEXT_TOKENS to the model's context window."};
  }
  if (status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501)) {
    return {kUnavailable, what};
  }
  return OfRefusal(status, what, words);
}

Fault FaultReader::OfRefusal(int status, std::string what, const std::string& words) const {
  Fault fault{kFailedPrecondition, std::move(what)};
  if (status == 401 || Says(words, kBadKey)) {
    fault.remedy = key_.empty()
                       ? "Set MODEL_API_KEY."
                       : "Set MODEL_API_KEY to a valid key, and MODEL_PROVIDER to its API.";
  } else if (url_.ends_with("/chat/completions") && Says(words, kWantsResponses)) {
    fault.over = Fault::Over::kChatCompletions;
    fault.remedy = Says(words, kAboutThinking)
                       ? "Set MODEL_OPENAI_API=responses, or MODEL_THINKING=none."
                       : "Set MODEL_OPENAI_API=responses.";
  } else if (status == 410 || Says(words, kNoSuchModel)) {
    const Retirement retirement = RetirementOf(model_, absl::Now());
    fault.remedy =
        retirement.is_past
            ? absl::StrCat(retirement.what, " ", retirement.remedy)
            : absl::StrCat("Set MODEL to one that it serves, in place of ", Quoted(model_), ".");
  } else if (status == 403) {
    fault.remedy = "Check that MODEL_API_KEY may use this MODEL.";
  } else if (status != 400 && status != 422) {
    fault.over = Fault::Over::kAddress;
    fault.remedy = url_.ends_with("/responses")
                       ? "Check MODEL_BASE_URL. For a server with no Responses API, set "
                         "MODEL_OPENAI_API=chat."
                       : kCheckAddress;
  } else if (Says(words, kStaleReasoning)) {
    fault.over = Fault::Over::kSignedReasoning;
  } else {
    fault.refusal = words;
    fault.remedy = Says(words, kAboutReplyLength) ? "Check MODEL_REPLY_TOKENS."
                   : Says(words, kAboutThinking)  ? "Check that MODEL takes this MODEL_THINKING."
                                                  : "Check MODEL and MODEL_PROVIDER.";
  }
  return fault;
}

std::string FaultReader::Server() const {
  static const LazyRE2 kCredentials = {"//[^/]*@"};
  std::string url = url_;
  RE2::Replace(&url, *kCredentials, "//");
  return absl::StrCat("The model API at ", Shown(url));
}

// One line of bounded length. The key is masked first, so that no cut leaves a part of it.
std::string FaultReader::Shown(absl::string_view text) const {
  static const LazyRE2 kGaps = {R"([\s\p{Cc}]+)"};
  std::string shown(text);
  if (key_.size() >= kLeastKeyBytes) {
    const std::string escaped = absl::StrReplaceAll(key_, {{"/", "\\/"}});
    absl::StrReplaceAll({{key_, "***"}, {escaped, "***"}}, &shown);
  }
  shown = ToValidUtf8(Shortened(shown, kMaxShownBytes));
  RE2::GlobalReplace(&shown, *kGaps, " ");
  shown.erase(shown.find_last_not_of(". ") + 1);
  return shown;
}

}  // namespace fixrunner::orchestrator
