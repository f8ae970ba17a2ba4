#include "executor/proxy/login_exchange.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

using Masks = std::vector<std::pair<std::string, std::string>>;

// No others: a range or a compression would hide an echo, and some headers change the method.
constexpr absl::string_view kSentHeaders[] = {"accept", "user-agent", "if-none-match",
                                              "if-modified-since"};
constexpr absl::string_view kPassedHeaders[] = {"content-type",
                                                "content-encoding",
                                                "content-disposition",
                                                "location",
                                                "etag",
                                                "last-modified",
                                                "cache-control",
                                                "date",
                                                "retry-after",
                                                "vary"};

// By lower-case name.
std::map<std::string, std::string> HeadersOf(absl::string_view lines) {
  std::map<std::string, std::string> headers;
  for (const absl::string_view line : absl::StrSplit(lines, "\r\n")) {
    const size_t colon = line.find(':');
    if (colon == line.npos) continue;
    headers.emplace(absl::AsciiStrToLower(line.substr(0, colon)),
                    absl::StripAsciiWhitespace(line.substr(colon + 1)));
  }
  return headers;
}

std::string LinesNamed(const std::map<std::string, std::string>& headers, const auto& names) {
  std::string lines;
  for (const auto& [name, value] : headers) {
    if (std::ranges::count(names, name) > 0) absl::StrAppend(&lines, name, ": ", value, "\r\n");
  }
  return lines;
}

// Each is as long as what it hides, so that a Content-Length stays true.
Masks MasksFor(const Login& login, const ProxyRequest& request) {
  Masks masks;
  for (const std::string& secret : login.secrets) {
    masks.emplace_back(secret, std::string(secret.size(), '*'));
  }
  // Cargo would otherwise stop for lack of a token of its own.
  if (request.url->target.ends_with("/config.json")) {
    masks.emplace_back("\"auth-required\"", "\"auth-supplied\"");
  }
  return masks;
}

// Copies a body from the registry to the client, masked.
class BodyCopier {
 public:
  BodyCopier(Connection& registry, Connection& client, const Masks& masks, bool chunked)
      : registry_(registry), client_(client), masks_(masks), chunked_(chunked) {}

  // With no `size`, a body that is not chunked ends with the connection.
  absl::Status Copy(std::optional<size_t> size) {
    if (chunked_) {
      RETURN_IF_ERROR(CopyChunks());
    } else if (size) {
      RETURN_IF_ERROR(CopyBytes(*size));
    } else {
      CopyBytes(SIZE_MAX).IgnoreError();
    }
    RETURN_IF_ERROR(Send(pending_.size()));
    return client_.Write(chunked_ ? "0\r\n\r\n" : "");
  }

 private:
  absl::Status CopyChunks() {
    while (true) {
      ASSIGN_OR_RETURN(const std::string line, registry_.ReadThrough("\r\n"));
      size_t size = 0;
      if (!absl::SimpleHexAtoi(line.substr(0, line.find_first_of(";\r")), &size)) {
        return absl::UnavailableError("a chunk has no size");
      }
      if (size == 0) return absl::OkStatus();
      RETURN_IF_ERROR(CopyBytes(size));
      RETURN_IF_ERROR(registry_.ReadThrough("\r\n").status());
    }
  }

  absl::Status CopyBytes(size_t size) {
    size_t longest = 0;
    for (const auto& [secret, mask] : masks_) longest = std::max(longest, secret.size());
    while (size > 0) {
      ASSIGN_OR_RETURN(const std::string piece, registry_.Read(size));
      size -= piece.size();
      pending_ = absl::StrReplaceAll(pending_ + piece, masks_);
      // The end may be the start of a secret.
      RETURN_IF_ERROR(Send(pending_.size() - std::min(pending_.size(), longest)));
    }
    return absl::OkStatus();
  }

  absl::Status Send(size_t size) {
    if (size == 0) return absl::OkStatus();
    const std::string bytes = pending_.substr(0, size);
    pending_.erase(0, size);
    return client_.Write(chunked_ ? absl::StrCat(absl::Hex(size), "\r\n", bytes, "\r\n") : bytes);
  }

  Connection& registry_;
  Connection& client_;
  const Masks& masks_;
  const bool chunked_;
  std::string pending_;
};

std::string OwnBodyFor(int code) {
  if (code < 400) return "";
  return absl::StrCat(R"({"error": "fixrunner: the registry answered )", code,
                      code == 401 || code == 403 ? " to the login in REGISTRY_LOGINS" : "",
                      "\"}\n");
}

}  // namespace

absl::Status ExchangeWithLogin(ProxyRequest request, const Login& login, Route& route,
                               Connection& client) {
  Connection& registry = route.connection;
  request.headers =
      absl::StrCat(LinesNamed(HeadersOf(request.headers), kSentHeaders),
                   "Accept-Encoding: identity\r\nAuthorization: ", login.authorization, "\r\n");
  // The server picks a site by the Host header, so that is not the client's to choose.
  request.url->authority = login.registry.authority;
  RETURN_IF_ERROR(registry.Write(request.ForwardedHead(route.through_proxy, route.authorization)));
  std::string head;
  do {
    ASSIGN_OR_RETURN(head, registry.ReadHead());
  } while (ResponseCode(head) / 100 == 1);
  const int code = ResponseCode(head);
  if (code == 0) return absl::UnavailableError("the registry's answer is not HTTP");

  const Masks masks = MasksFor(login, request);
  std::map<std::string, std::string> headers = HeadersOf(absl::StrReplaceAll(head, masks));
  const bool passes_body = code / 100 == 2;
  const bool chunked =
      absl::StrContains(absl::AsciiStrToLower(headers["transfer-encoding"]), "chunked");
  std::optional<size_t> size;
  if (size_t given = 0; absl::SimpleAtoi(headers["content-length"], &given)) size = given;
  if (!passes_body) {
    headers.erase("content-encoding");
    headers["content-type"] = "application/json";
    size = OwnBodyFor(code).size();
  }
  std::string answer = absl::StrCat("HTTP/1.1 ", code, passes_body ? " OK" : " From the registry",
                                    "\r\n", LinesNamed(headers, kPassedHeaders));
  if (passes_body && chunked) {
    answer += "Transfer-Encoding: chunked\r\n";
  } else if (size && code != 304) {
    absl::StrAppend(&answer, "Content-Length: ", *size, "\r\n");
  }
  answer += "Connection: close\r\n\r\n";
  const bool has_body = request.method == "GET" && code != 204;
  if (has_body && !passes_body) answer += OwnBodyFor(code);
  if (client.Write(answer).ok() && has_body && passes_body) {
    BodyCopier(registry, client, masks, chunked).Copy(size).IgnoreError();
  }
  client.Finish("");
  return absl::OkStatus();
}

}  // namespace fixrunner::executor
