#include "executor/proxy/http.h"
#include "tests/fuzz/fuzzing.h"

void fixrunner::Fuzz(absl::string_view input) {
  using namespace executor;
  // The proxy reads up to the blank line.
  const std::string head = std::string(input.substr(0, input.find("\r\n\r\n"))) + "\r\n\r\n";
  if (ResponseCode(head) != 0) WithConnectionClose(head);
  const absl::StatusOr<ProxyRequest> request = ProxyRequest::Parse(head);
  const std::string sent = !request.ok()  ? ErrorResponse(request.status())
                           : request->url ? request->ForwardedHead(/*whole_url=*/true, "")
                                          : "";
  if (!request.ok() || sent.empty()) return;
  Require(sent.find("\r\n\r\n") == sent.size() - 4, "one head is sent on");
  const absl::StatusOr<ProxyRequest> next = ProxyRequest::Parse(sent);
  Require(next.ok() && next->server.ToString() == request->server.ToString() &&
              next->body_bytes == request->body_bytes,
          "a further proxy would see the same server and body");
}
