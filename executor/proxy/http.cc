#include "executor/proxy/http.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

constexpr absl::string_view kLineEnd = "\r\n";
constexpr size_t kMaxHostBytes = 253;

std::vector<absl::string_view> Lines(absl::string_view head) {
  return absl::StrSplit(head, kLineEnd, absl::SkipEmpty());
}

std::string HeaderName(absl::string_view line) {
  return absl::AsciiStrToLower(line.substr(0, line.find(':')));
}

bool IsAboutTheConnection(absl::string_view name) {
  return name == "connection" || name == "keep-alive" || absl::StartsWith(name, "proxy-");
}

// Hosts end up in messages and in requests to the operator's proxy.
bool IsPlainHost(absl::string_view host) {
  return host.size() <= kMaxHostBytes && std::ranges::all_of(host, [](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains(".-_:", c);
         });
}

absl::Status ParseFirstLine(absl::string_view line, ProxyRequest& request) {
  const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
  if (words.size() != 3 || (words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0")) {
    return Invalid("this is not an HTTP/1 request");
  }
  request.method = std::string(words[0]);
  request.version = std::string(words[2]);
  std::optional<HostPort> server;
  if (request.method == "CONNECT") {
    server = ParseHostPort(absl::AsciiStrToLower(words[1]));
  } else if (request.url = Url::Parse(words[1]); request.url && !request.url->secure) {
    server = request.url->server;
  }
  if (!server || !IsPlainHost(server->host)) {
    return Invalid("this proxy takes CONNECT host:port, or an http:// URL");
  }
  request.server = *server;
  return absl::OkStatus();
}

// The proxy and the next server must agree on where the request ends, or a second request, to a
// host that was never checked, could ride in the first one's body.
absl::Status ParseHeader(absl::string_view line, ProxyRequest& request) {
  const std::string name = HeaderName(line);
  if (name.size() == line.size() || name.find_first_of(" \t") != std::string::npos) {
    return Invalid("a header is malformed");
  }
  if (name == "transfer-encoding") {
    return Invalid("a request body needs a Content-Length");
  }
  if (name == "content-length") {
    if (!absl::SimpleAtoi(line.substr(name.size() + 1), &request.body_bytes) ||
        request.body_bytes < 0) {
      return Invalid("Content-Length is not a number");
    }
  } else if (!IsAboutTheConnection(name) && name != "host" && name != "expect") {
    absl::StrAppend(&request.headers, line, kLineEnd);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ProxyRequest> ProxyRequest::Parse(absl::string_view head) {
  const std::vector<absl::string_view> lines = Lines(head);
  const auto has_control = [](absl::string_view line) {
    return std::ranges::any_of(line, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; });
  };
  if (lines.empty() || std::ranges::any_of(lines, has_control)) {
    return Invalid("this is not an HTTP/1 request");
  }
  ProxyRequest request;
  RETURN_IF_ERROR(ParseFirstLine(lines[0], request));
  for (size_t i = 1; i < lines.size(); ++i) RETURN_IF_ERROR(ParseHeader(lines[i], request));
  return request;
}

absl::StatusOr<ProxyRequest> ProxyRequest::ParseInTunnel(absl::string_view head,
                                                         const Url& origin) {
  const size_t target = head.find(' ') + 1;
  if (head.substr(target, 1) != "/") return Invalid("this is not a request for a path");
  ASSIGN_OR_RETURN(ProxyRequest request,
                   Parse(absl::StrCat(head.substr(0, target), "http://", origin.authority,
                                      head.substr(target))));
  if (!request.url) return Invalid("this is not a request for a path");
  request.url->secure = origin.secure;
  request.url->server = request.server = origin.server;
  return request;
}

std::string ProxyRequest::ForwardedHead(bool whole_url, absl::string_view more_headers) const {
  std::string head = absl::StrCat(method, " ", whole_url ? url->Origin() : "", url->target, " ",
                                  version, kLineEnd);
  absl::StrAppend(&head, "Host: ", url->authority, kLineEnd, headers, more_headers);
  if (body_bytes > 0 || (method != "GET" && method != "HEAD")) {
    absl::StrAppend(&head, "Content-Length: ", body_bytes, kLineEnd);
  }
  return absl::StrCat(head, "Connection: close\r\n\r\n");
}

int ResponseCode(absl::string_view head) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(head, absl::MaxSplits(absl::ByAnyChar(" \r"), 2));
  int code = 0;
  return words.size() == 3 && absl::StartsWith(head, "HTTP/") && absl::SimpleAtoi(words[1], &code)
             ? code
             : 0;
}

std::string WithConnectionClose(absl::string_view head) {
  std::string result;
  for (const absl::string_view line : Lines(head)) {
    if (!IsAboutTheConnection(HeaderName(line))) absl::StrAppend(&result, line, kLineEnd);
  }
  return absl::StrCat(result, "Connection: close\r\n\r\n");
}

std::string ErrorResponse(const absl::Status& error) {
  // Clients show only the first line of an answer to CONNECT, so that names who gave it.
  const absl::string_view status =
      absl::IsInvalidArgument(error)    ? "400 Bad request to fixrunner's install proxy"
      : absl::IsPermissionDenied(error) ? "403 Forbidden by fixrunner's address rule"
                                        : "502 Not reached by fixrunner's install proxy";
  const std::string body = absl::StrCat("fixrunner: ", error.message(), "\n");
  return absl::StrCat("HTTP/1.1 ", status,
                      "\r\nContent-Type: text/plain\r\nContent-Length: ", body.size(),
                      "\r\nConnection: close\r\n\r\n", body);
}

}  // namespace fixrunner::executor
