#include "executor/interpreter/requests.h"

#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/lenient_json.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

using nlohmann::json;

constexpr size_t kStoreBytes = 1 << 20;
constexpr size_t kStoreKeys = 1024;

absl::Status Malformed() {
  return Invalid("the request is malformed: keys, URLs and headers must be text");
}

absl::StatusOr<std::string> BytesOf(const json& value) {
  std::string bytes;
  if (!absl::Base64Unescape(value.get_ref<const std::string&>(), &bytes)) return Malformed();
  return bytes;
}

absl::StatusOr<json> AnswerHttp(const json& question, const Fetcher& fetcher, absl::Time deadline) {
  HttpRequest request = {.method = question.at("method").get<std::string>(),
                         .url = question.at("url").get<std::string>(),
                         .headers = question.at("headers").get<HttpHeaders>()};
  ASSIGN_OR_RETURN(request.body, BytesOf(question.at("body")));
  ASSIGN_OR_RETURN(const Fetcher::Fetched fetched, fetcher.Fetch(std::move(request), deadline));
  return json{{"url", fetched.url},
              {"status", fetched.response.status},
              {"headers", fetched.response.headers},
              {"body", absl::Base64Escape(fetched.response.body)}};
}

absl::Status Put(const std::string& key, std::string value, KeyValueStore& store) {
  size_t bytes = key.size() + value.size();
  for (const auto& [other, content] : store) {
    if (other != key) bytes += other.size() + content.size();
  }
  if (bytes > kStoreBytes || store.size() - store.count(key) >= kStoreKeys) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the store is full: it holds ", kStoreKeys, " keys and 1 MiB"));
  }
  store[key] = std::move(value);
  return absl::OkStatus();
}

absl::StatusOr<json> AnswerStore(const std::string& op, const json& question,
                                 KeyValueStore& store) {
  if (op == "open") return json::object();
  if (op == "keys") {
    std::set<std::string> keys;
    for (const auto& entry : store) keys.insert(entry.first);
    return json{{"keys", keys}};
  }
  const auto& key = question.at("key").get_ref<const std::string&>();
  if (op == "get") {
    return json{{"value", store.contains(key) ? json(absl::Base64Escape(store.at(key))) : json()}};
  }
  if (op == "set") {
    ASSIGN_OR_RETURN(std::string value, BytesOf(question.at("value")));
    RETURN_IF_ERROR(Put(key, std::move(value), store));
  } else if (op == "delete") {
    store.erase(key);
  } else {
    return Malformed();
  }
  return json::object();
}

absl::StatusOr<json> Answer(const std::string& text, const Fetcher& fetcher, KeyValueStore* store,
                            absl::Time deadline) {
  try {
    const json question = json::parse(text);
    const auto& op = question.at("op").get_ref<const std::string&>();
    if (op == "http") return AnswerHttp(question, fetcher, deadline);
    if (store != nullptr) return AnswerStore(op, question, *store);
    return absl::PermissionDeniedError("the key-value store is off (INTERPRETER_KV)");
  } catch (const json::exception&) {
    return Malformed();
  }
}

}  // namespace

std::string AnswerRequest(const std::string& question, const Fetcher& fetcher, KeyValueStore* store,
                          absl::Time deadline) {
  absl::StatusOr<json> answer = Answer(question, fetcher, store, deadline);
  if (!answer.ok()) answer = json{{"error", std::string(answer.status().message())}};
  return lenient::Print(*answer);
}

}  // namespace fixrunner::executor
