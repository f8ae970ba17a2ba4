#include "orchestrator/models/exchange.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/http/event_stream.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {
namespace {

using nlohmann::json;

// Passes a 2xx body to a reader. Its first byte tells its form, since servers mislabel both.
class Answer {
 public:
  Answer(ReplyReader& reader, const FaultReader& faults) : reader_(reader), faults_(faults) {}

  // False once no more is wanted.
  bool Take(const HttpResponse& head, absl::string_view bytes) {
    labelled_as_stream_ = head.Header("content-type").starts_with("text/event-stream");
    if (!reader_.Began()) {
      absl::StrAppend(&body_, body_.empty() ? absl::StripLeadingAsciiWhitespace(bytes) : bytes);
    }
    if (!IsPlain()) ReadEvents(bytes);
    return !done_ && !fault_;
  }

  // `transfer` is how the connection ended, which does not matter once the reply is whole.
  std::variant<ModelReply, Fault> Finish(const absl::Status& transfer) {
    if (absl::IsCancelled(transfer)) return faults_.OfTransport(transfer);
    if (transfer.ok() && !done_ && !fault_) ReadRest();
    if (fault_) return *fault_;
    if (!reader_.Ended()) {
      if (!transfer.ok()) return faults_.OfTransport(transfer);
      if (!reader_.Began() && !body_.empty() && !labelled_as_stream_) {
        return faults_.OfStranger(body_);
      }
      return faults_.OfTransport(absl::AbortedError("the stream closed before its end"));
    }
    absl::StatusOr<ModelReply> reply = reader_.Finish();
    if (reply.ok()) return *std::move(reply);
    return Fault{reply.status().code(),
                 absl::StrCat("The provider stopped the reply (", reply.status().message(), ")"),
                 "Reword the request, or set another MODEL."};
  }

 private:
  bool IsPlain() const { return body_.starts_with('{'); }

  void ReadRest() {
    // Some servers leave out the blank line after their last event.
    if (!IsPlain()) return ReadEvents("\n\n");
    const json whole = lenient::ParseObject(body_);
    if (whole.is_null()) {
      fault_ = faults_.OfTransport(absl::AbortedError("its JSON is malformed"));
    } else if (!lenient::At(whole, "error").is_null()) {
      fault_ = faults_.OfEvent(whole.contains("output") ? json{{"error", whole["error"]}} : whole);
    } else {
      reader_.ReadWhole(whole);
    }
  }

  void ReadEvents(absl::string_view bytes) {
    const absl::StatusOr<std::vector<StreamEvent>> events = parser_.Feed(bytes);
    if (!events.ok()) {
      fault_ = faults_.OfTransport(events.status());
      return;
    }
    for (const StreamEvent& event : *events) {
      if (!done_ && !fault_) ReadEvent(event);
    }
  }

  void ReadEvent(const StreamEvent& event) {
    if (IsBlank(event.data) || event.name == "ping") return;
    done_ = absl::StripAsciiWhitespace(event.data) == "[DONE]";
    if (done_) return;
    const json data = lenient::ParseObject(event.data);
    const std::string& type = lenient::TextAt(data, "type");
    if (event.name == "error" || type == "error" || !lenient::At(data, "error").is_null()) {
      fault_ = faults_.OfEvent(data.is_null() ? json{{"error", event.data}} : data);
    } else if (type == "response.failed") {
      // The rest of the response repeats the prompt, whose words would mislead.
      fault_ = faults_.OfEvent({{"error", lenient::At(lenient::At(data, "response"), "error")}});
    } else if (data.is_null()) {
      // To skip it would leave a hole in the text, or in a file that the model writes.
      fault_ = faults_.OfTransport(absl::AbortedError("an event is not JSON"));
    } else {
      reader_.ReadEvent(data);
      done_ =
          type == "message_stop" || type == "response.completed" || type == "response.incomplete";
    }
  }

  ReplyReader& reader_;
  const FaultReader& faults_;
  EventStreamParser parser_;
  // All that came until the reader knew it for a stream of its own.
  std::string body_;
  std::optional<Fault> fault_;
  bool labelled_as_stream_ = false;
  bool done_ = false;
};

}  // namespace

std::variant<ModelReply, Fault> Exchange(const HttpRequest& request, ReplyReader& reader,
                                         const FaultReader& faults, std::stop_token stop) {
  Answer answer(reader, faults);
  const absl::StatusOr<HttpResponse> response =
      StreamHttp(request, std::bind_front(&Answer::Take, &answer), std::move(stop));
  if (response.ok() && !response->Succeeded()) return faults.OfResponse(*response);
  return answer.Finish(response.status());
}

}  // namespace fixrunner::orchestrator
