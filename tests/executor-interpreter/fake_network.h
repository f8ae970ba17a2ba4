#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "executor/interpreter/fetcher.h"

namespace fixrunner::executor {

// Only ever a value: nothing here opens a connection.
inline constexpr char kPublicAddress[] = "93.184.215.14";

// Resolves every name, and answers with `responses` and then with 200.
struct FakeNetwork {
  Network AsNetwork() {
    const auto resolve = [this](const std::string& host) {
      looked_up.push_back(host);
      return addresses.contains(host) ? addresses[host] : std::vector<std::string>{kPublicAddress};
    };
    const auto send = [this](const HttpRequest& request) {
      sent.push_back(request);
      if (responses.empty()) return HttpResponse{.status = 200};
      HttpResponse response = std::move(responses.front());
      responses.pop_front();
      return response;
    };
    return {resolve, send};
  }

  std::map<std::string, std::vector<std::string>> addresses;
  std::deque<HttpResponse> responses;
  std::vector<std::string> looked_up;
  std::vector<HttpRequest> sent;
};

}  // namespace fixrunner::executor
