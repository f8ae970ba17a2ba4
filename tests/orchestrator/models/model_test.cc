#include "orchestrator/models/model.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "tests/support/loopback.h"

namespace fixrunner::orchestrator {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using enum absl::StatusCode;

constexpr char kKey[] = "sk-secret/123";
constexpr char kStream[] = "200 OK\r\ncontent-type: text/event-stream";
constexpr char kHello[] = "data: {\"choices\": [{\"delta\": {\"content\": \"Hello\"}}]}\n\n";
constexpr char kStop[] = "data: {\"choices\": [{\"finish_reason\": \"stop\"}]}";

struct Canned {
  // The status, and any headers.
  std::string head;
  std::string body;
};

class ModelTest : public testing::Test {
 protected:
  absl::StatusOr<ModelReply> Complete(const std::vector<Canned>& answers) {
    const auto model = ConnectToModel(endpoint_);
    const Prompt prompt{.model = "m", .messages = {{.text = "caf\xE9"}}, .max_reply_tokens = 9};
    auto reply = std::async(std::launch::async,
                            [&] { return model->Complete(prompt, listener_, stop_.get_token()); });
    for (const Canned& answer : answers) {
      const Peer peer = server_.Accept();
      peer.Send(absl::StrCat("HTTP/1.1 ", answer.head, "\r\n\r\n", answer.body));
      peer.StopSending();
      requests_.push_back(peer.ReadToEnd());
    }
    return reply.get();
  }

  LoopbackServer server_;
  ModelEndpoint endpoint_{"openai", "http://" + server_.As("127.0.0.1") + "/v1/", kKey};
  std::stop_source stop_;
  std::vector<std::string> requests_;
  std::vector<std::string> heard_;
  ReplyListener listener_{[this](int, absl::string_view text) { heard_.emplace_back(text); },
                          [this](absl::string_view notice) { heard_.emplace_back(notice); }};
};

TEST_F(ModelTest, RetriesACutStreamAndKeepsOnlyTheWholeReply) {
  endpoint_.retries = 1;
  ASSERT_OK_AND_ASSIGN(const ModelReply reply,
                       Complete({{kStream, kHello}, {kStream, absl::StrCat(kHello, kStop)}}));
  EXPECT_EQ(reply.message.text, "Hello");
  EXPECT_THAT(heard_, ElementsAre("Hello", HasSubstr("Retry 1 of 1"), "Hello"));
  EXPECT_THAT(requests_[1], AllOf(HasSubstr("POST /v1/chat/completions "), HasSubstr("caf\uFFFD")));
}

TEST_F(ModelTest, TakesPlainJsonFromEitherProvider) {
  const Canned plain = {kStream, R"( {"choices": [{"message": {"content": "Hello"}}],
                                      "content": [{"type": "text", "text": "Hi"}]})"};
  EXPECT_OK(Complete({plain}));
  endpoint_.provider = "anthropic";
  EXPECT_OK(Complete({plain}));
  EXPECT_THAT(heard_, ElementsAre("Hello", "Hi"));
}

TEST_F(ModelTest, RewordsARefusedParameterOnceAndAtNoCostInRetries) {
  const Canned refusal = {"400 Bad", "Use 'max_completion_tokens' instead."};
  EXPECT_THAT(Complete({{"422 Bad", "stream_options: extra field"}, refusal, refusal}),
              FailsWith(kFailedPrecondition, "MODEL_REPLY_TOKENS"));
  EXPECT_THAT(requests_[0], AllOf(HasSubstr("\"max_tokens\":9"), HasSubstr("include_usage")));
  EXPECT_THAT(requests_[2],
              AllOf(HasSubstr("\"max_completion_tokens\":9"), Not(HasSubstr("include_usage"))));
}

TEST_F(ModelTest, FollowsAPointerToResponsesUnlessTheApiWasChosenOrIsNotThere) {
  const Canned pointer = {"400 Bad", "Use /v1/responses or set reasoning_effort to 'none'."};
  EXPECT_OK(Complete({pointer, {"200 OK", R"({"output": [], "error": null})"}}));
  EXPECT_THAT(requests_[1], HasSubstr("POST /v1/responses "));
  EXPECT_THAT(Complete({pointer, {"404 No", "Not Found"}}),
              FailsWith(kFailedPrecondition, "no Responses API: set MODEL_THINKING=none"));
  endpoint_.openai_api = "chat";
  EXPECT_THAT(Complete({pointer}), FailsWith(kFailedPrecondition, "MODEL_OPENAI_API=responses"));
}

TEST_F(ModelTest, KnowsTheFaultsOfAResponse) {
  endpoint_.base_url += "responses";
  const auto failed = [](const char* code) {
    return Canned{kStream, absl::StrCat(R"(data: {"type": "response.failed", "response": )",
                                        R"({"instructions": "prompt is too long", )",
                                        R"("error": {"message": "No", "code": ")", code, "\"}}}")};
  };
  const std::vector<std::tuple<Canned, absl::StatusCode, std::string>> cases = {
      {failed("server_error"), kAborted, "No. Gave up"},
      {failed("invalid_prompt"), kFailedPrecondition, "sent an error: No"},
      {failed("context_length_exceeded"), kOutOfRange, "MODEL_CONTEXT_TOKENS"},
      {{kStream, R"(data: {"type": "error", "message": "Busy"})"}, kAborted, "Busy"},
      {{kStream, R"(data: {"type": "response.created"})"}, kAborted, "before its end"},
      {{"200 OK", R"({"output": [], "incomplete_details": {"reason": "content_filter"}})"},
       kFailedPrecondition,
       "content_filter"},
      {{"404 No", "Not Found"}, kFailedPrecondition, "MODEL_OPENAI_API=chat"},
  };
  for (const auto& [answer, code, text] : cases) {
    EXPECT_THAT(Complete({answer}), FailsWith(code, text));
  }
}

TEST_F(ModelTest, StopEndsAWait) {
  endpoint_.retries = 1;
  listener_.on_retry = [&](absl::string_view notice) {
    heard_.emplace_back(notice);
    stop_.request_stop();
  };
  EXPECT_THAT(Complete({{"429 Slow\r\nretry-after-ms: 119000", ""}}), FailsWith(kCancelled, ""));
  EXPECT_THAT(heard_, ElementsAre(HasSubstr("in 119.0 s")));
  EXPECT_FALSE(server_.WasContacted());
}

TEST_F(ModelTest, KnowsEachServersWordsForAnOverflow) {
  for (
      const char* words :
      {"prompt is too long: 210000 tokens > 200000 maximum",
       "input length and `max_tokens` exceed context limit: 199759 + 8192 > 200000",
       R"({"error": {"message": "Too much.", "code": "context_length_exceeded"}})",
       "'max_completion_tokens' is too large. This model's maximum context length is 4096 tokens",
       "request (7000 tokens) exceeds the available context size (4096 tokens)",
       R"({"message": "The input (9 tokens) is longer than the model\u0027s context length (8)."})",
       "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000",
       R"({"error": {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}})",
       "the input length exceeds the context length"}) {
    EXPECT_THAT(Complete({{"400 Bad", words}}), FailsWith(kOutOfRange, "MODEL_CONTEXT_TOKENS"));
  }
  EXPECT_THAT(Complete({{kStream, "event: error\ndata: Context size has been exceeded.\n\n"}}),
              FailsWith(kOutOfRange, "MODEL_CONTEXT_TOKENS"));
}

TEST_F(ModelTest, SaysWhatWentWrongAndWhatToSet) {
  const std::vector<std::tuple<Canned, absl::StatusCode, std::string>> cases = {
      {{"401 No", ""}, kFailedPrecondition, "Set MODEL_API_KEY"},
      {{"400 No", "API key not valid."}, kFailedPrecondition, "Set MODEL_API_KEY"},
      {{"404 No", R"({"error": "model 'm' not found"})"}, kFailedPrecondition, "Set MODEL to"},
      {{"404 No", "404 page not found"}, kFailedPrecondition, "MODEL_BASE_URL"},
      {{"308 Moved\r\nlocation: /new", ""}, kFailedPrecondition, "moved to /new"},
      {{"200 OK", "<html>Welcome</html>"}, kFailedPrecondition, "MODEL_BASE_URL"},
      {{"200 OK", R"({"content": []})"}, kFailedPrecondition, "MODEL_PROVIDER"},
      {{"400 No", "reasoning_effort is unknown"}, kFailedPrecondition, "MODEL_THINKING"},
      {{"400 No", R"({"error": {"message": "Provider returned error", "metadata": {
           "provider_name": "P", "raw": "{\"error\": {\"message\": \"Bad tool\"}}"}}})"},
       kFailedPrecondition,
       "Provider returned error (P): Bad tool."},
      {{"429 No", R"({"error": {"code": "insufficient_quota"}})"}, kAborted, "quota is spent"},
      {{"429 No\r\nretry-after: 86400", ""}, kAborted, "a wait of 24h"},
      {{"503 No", "Loading model"}, kAborted, "Loading model. Gave up after try 1"},
      {{kStream, absl::StrCat(kHello, "data: [DONE]\n\n")}, kAborted, "before its end"},
      {{kStream, absl::StrCat("data: {\"cho\n\n", kStop)}, kAborted, "not JSON"},
      {{kStream, R"(data: {"choices": [{"finish_reason": "content_filter"}]})"},
       kFailedPrecondition,
       "content_filter"},
  };
  for (const auto& [answer, code, text] : cases) {
    EXPECT_THAT(Complete({answer}), FailsWith(code, text));
  }
  endpoint_.base_url = "http://user:password@" + LoopbackServer().As("127.0.0.1");
  EXPECT_THAT(Complete({}),
              AllOf(FailsWith(kAborted, "MODEL_BASE_URL"), Not(FailsWith(kAborted, "password"))));
}

TEST_F(ModelTest, MasksAnEchoedKeyEvenWhereTheMessageIsCut) {
  for (const std::string& echo :
       {std::string(R"({"sent": "sk-secret\/123"})"),
        absl::StrCat(std::string(390, '-'), kKey, std::string(99, '-'))}) {
    EXPECT_THAT(std::string(Complete({{"401 No", echo}}).status().message()),
                AllOf(HasSubstr("***"), Not(HasSubstr("sk-"))));
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
