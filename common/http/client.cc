#include "common/http/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/certificates.h"
#include "common/http/url.h"
#include "common/status.h"

namespace fixrunner {
namespace {

template <typename T, auto kFree>
using Owned = std::unique_ptr<T, decltype([](T* owned) { kFree(owned); })>;

// One request and its response.
class Transfer {
 public:
  Transfer(const HttpRequest& request, const HttpBodySink& sink) : request_(request), sink_(sink) {}

  absl::StatusOr<HttpResponse> Run(const std::stop_token& stop) {
    RETURN_IF_ERROR(SetHeaders());
    SetOptions();
    curl_multi_add_handle(multi_.get(), easy_.get());
    const absl::Cleanup remove = [&] { curl_multi_remove_handle(multi_.get(), easy_.get()); };
    const std::stop_callback wake(stop, [&] { curl_multi_wakeup(multi_.get()); });
    while (!stop.stop_requested()) {
      int running = 0;
      if (const CURLMcode code = curl_multi_perform(multi_.get(), &running); code != CURLM_OK) {
        return absl::InternalError(curl_multi_strerror(code));
      }
      if (running == 0) return Outcome(curl_multi_info_read(multi_.get(), &running)->data.result);
      const absl::Duration left = request_.idle_timeout - absl::FromChrono(Now() - last_activity_);
      if (connected_ && left <= absl::ZeroDuration()) {
        return absl::AbortedError(
            absl::StrCat("nothing came for ", absl::FormatDuration(request_.idle_timeout)));
      }
      const int64_t wait_ms = std::clamp<int64_t>(absl::ToInt64Milliseconds(left), 10, 1000);
      curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(wait_ms), nullptr);
    }
    return absl::CancelledError("cancelled");
  }

 private:
  static std::chrono::steady_clock::time_point Now() { return std::chrono::steady_clock::now(); }

  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  absl::Status SetHeaders() {
    // Without this, curl waits a second for permission to send a large body.
    headers_.reset(curl_slist_append(nullptr, "Expect:"));
    for (const auto& [name, value] : request_.headers) {
      const std::string line = absl::StrCat(name, ": ", value);
      if (std::ranges::any_of(line, absl::ascii_iscntrl)) {
        return Invalid("the header ", name, " has a control character");
      }
      curl_slist_append(headers_.get(), line.c_str());
    }
    Set(CURLOPT_HTTPHEADER, headers_.get());
    return absl::OkStatus();
  }

  void SetOptions() {
    Set(CURLOPT_URL, request_.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    const std::optional<Url> url = Url::Parse(request_.url);
    if (url && IsLoopbackHost(url->server.host)) Set(CURLOPT_PROXY, "");
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method == "HEAD") {
      Set(CURLOPT_NOBODY, 1L);
    } else if (request_.method != "GET") {
      Set(CURLOPT_POSTFIELDS, request_.body.data());
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    }
    Set(CURLOPT_CAINFO, MachineAuthorities());
    Set(CURLOPT_USERAGENT, "fixrunner");
    Set(CURLOPT_CONNECTTIMEOUT_MS, absl::ToInt64Milliseconds(request_.connect_timeout));
    if (request_.timeout != absl::InfiniteDuration()) {
      Set(CURLOPT_TIMEOUT_MS, std::max<int64_t>(absl::ToInt64Milliseconds(request_.timeout), 1));
    }
    if (!request_.resolved.empty()) {
      resolved_.reset(curl_slist_append(nullptr, request_.resolved.c_str()));
      Set(CURLOPT_RESOLVE, resolved_.get());
    }
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_NOSIGNAL, 1L);
    // A cancelled call does not wait for its name lookup.
    Set(CURLOPT_QUICK_EXIT, 1L);
    Set(CURLOPT_ERRORBUFFER, error_);
    Set(CURLOPT_PREREQFUNCTION, &OnConnected);
    Set(CURLOPT_PREREQDATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFOFUNCTION, &OnProgress);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_WRITEFUNCTION, &OnBody);
    Set(CURLOPT_WRITEDATA, this);
  }

  static int OnConnected(Transfer* self, char*, char*, int, int) {
    self->connected_ = true;
    self->last_activity_ = Now();
    return CURL_PREREQFUNC_OK;
  }

  static int OnProgress(Transfer* self, curl_off_t, curl_off_t down, curl_off_t, curl_off_t up) {
    if (std::exchange(self->moved_, down + up) != down + up) self->last_activity_ = Now();
    return 0;
  }

  static size_t OnBody(char* bytes, size_t, size_t size, Transfer* self) {
    return self->Take({bytes, size}) ? size : CURL_WRITEFUNC_ERROR;
  }

  bool Take(absl::string_view bytes) {
    if (response_.status == 0) ReadHead();
    received_ += bytes.size();
    if (received_ > request_.max_response_bytes) return false;
    if (sink_ && response_.Succeeded()) return sink_(response_, bytes);
    absl::StrAppend(&response_.body, bytes);
    return true;
  }

  void ReadHead() {
    long status = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, header)) != nullptr) {
      response_.headers[absl::AsciiStrToLower(header->name)] = header->value;
    }
  }

  absl::StatusOr<HttpResponse> Outcome(CURLcode code) {
    if (received_ > request_.max_response_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the response is over ", request_.max_response_bytes, " bytes"));
    }
    const char* const why = error_[0] != '\0' ? error_ : curl_easy_strerror(code);
    switch (code) {
      case CURLE_OK:
      case CURLE_WRITE_ERROR:  // The sink has had enough.
        ReadHead();
        return std::move(response_);
      case CURLE_URL_MALFORMAT:
      case CURLE_UNSUPPORTED_PROTOCOL:  // Once connected: the answer was not HTTP.
        return connected_ ? absl::AbortedError(why) : Invalid(why);
      case CURLE_PEER_FAILED_VERIFICATION:
        return FailedPrecondition(why);
      default:
        return connected_ ? absl::AbortedError(why) : absl::UnavailableError(why);
    }
  }

  const HttpRequest& request_;
  const HttpBodySink& sink_;
  HttpResponse response_;
  bool connected_ = false;
  curl_off_t moved_ = 0;
  size_t received_ = 0;
  std::chrono::steady_clock::time_point last_activity_ = Now();
  char error_[CURL_ERROR_SIZE] = {};
  Owned<curl_slist, curl_slist_free_all> headers_;
  Owned<curl_slist, curl_slist_free_all> resolved_;
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
  Owned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
};

}  // namespace

std::string HttpResponse::Header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

std::optional<absl::Duration> HttpResponse::RetryAfter(absl::Time now) const {
  const std::string value = Header("retry-after");
  if (double seconds = 0; absl::SimpleAtod(value, &seconds)) {
    if (std::isnan(seconds)) return std::nullopt;
    return absl::Seconds(std::max(seconds, 0.0));
  }
  const time_t date = curl_getdate(value.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::max(absl::FromTimeT(date) - now, absl::ZeroDuration());
}

absl::StatusOr<HttpResponse> SendHttp(const HttpRequest& request, std::stop_token stop) {
  return StreamHttp(request, nullptr, std::move(stop));
}

absl::StatusOr<HttpResponse> StreamHttp(const HttpRequest& request, const HttpBodySink& sink,
                                        std::stop_token stop) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) return absl::InternalError(curl_easy_strerror(started));
  return Transfer(request, sink).Run(stop);
}

}  // namespace fixrunner
