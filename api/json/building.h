#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "absl/time/time.h"
#include "api/json/enum_names.h"
#include "api/json/public_json.h"
#include "api/rules/clock.h"
#include "api/rules/evaluation.h"

// What this folder's converters share.

namespace fixrunner::json {

using Json = nlohmann::ordered_json;
using google::protobuf::RepeatedPtrField;
using google::protobuf::Timestamp;

// Builds a JSON object whose keys keep their order.
class Object {
 public:
  Object&& Add(const char* key, Json value) && {
    json_[key] = std::move(value);
    return std::move(*this);
  }
  Object&& AddUnlessNull(const char* key, Json value) && {
    if (!value.is_null()) json_[key] = std::move(value);
    return std::move(*this);
  }
  operator Json() && { return std::move(json_); }  // NOLINT(google-explicit-constructor)

 private:
  Json json_ = Json::object();
};

inline Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename Enum>
Json Name(Enum value) {
  return TextOrNull(EnumName(value));
}

inline Json Texts(const RepeatedPtrField<std::string>& texts, int from = 0) {
  Json array = Json::array();
  for (int i = from; i < texts.size(); ++i) array.push_back(texts[i]);
  return array;
}

template <typename Items, typename Convert>
Json Each(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

inline Json TimeJson(const Timestamp& time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(UnixMillis(time)),
                          absl::UTCTimeZone());
}

// Sorted, which a map of protobuf's is not.
inline Json TextsByName(const google::protobuf::Map<std::string, std::string>& texts) {
  return std::map<std::string, std::string>(texts.begin(), texts.end());
}

inline Json SourceJson(const v1::Source& source) {
  switch (source.kind_case()) {
    case v1::Source::kFixtureId:
      return Object().Add("type", "fixture").Add("fixtureId", source.fixture_id());
    case v1::Source::kUploadId:
      return Object().Add("type", "upload").Add("uploadId", source.upload_id());
    case v1::Source::kLocalPath:
      return Object().Add("type", "localPath").Add("path", source.local_path());
    case v1::Source::kGit:
      return Object()
          .Add("type", "git")
          .Add("url", source.git().url())
          .Add("ref", TextOrNull(source.git().ref()));
    case v1::Source::KIND_NOT_SET:
      break;
  }
  return nullptr;
}

// Has those that are set.
inline Json TimeoutsJson(const v1::Timeouts& timeouts) {
  Json seconds = Json::object();
  if (timeouts.has_install()) seconds["install"] = timeouts.install();
  if (timeouts.has_test()) seconds["test"] = timeouts.test();
  if (timeouts.has_build()) seconds["build"] = timeouts.build();
  return seconds;
}

inline Object UsageOf(const v1::Usage& usage) {
  return Object()
      .Add("inputTokens", usage.input_tokens())
      .Add("outputTokens", usage.output_tokens())
      .Add("costUsd", usage.has_cost_usd() ? Json(usage.cost_usd()) : Json());
}

// These three are of a Run or a SampleResult.
template <typename Result>
Json ResolvedJson(const Result& result) {
  const std::optional<bool> resolved = ResolvedBySwebenchRules(result);
  return resolved ? Json(*resolved) : Json();
}

template <typename Result>
Json GradeJson(const Result& result) {
  if (!ResolvedBySwebenchRules(result).has_value()) return nullptr;
  return Object()
      .Add("outcome", Name(result.swebench().outcome()))
      .Add("reason", TextOrNull(result.swebench().reason()));
}

template <typename Result>
Json HarborJson(const Result& result) {
  if (!result.has_harbor()) return nullptr;
  const v1::HarborResult& harbor = result.harbor();
  return Object()
      .Add("reward", harbor.has_reward() ? Json(harbor.reward()) : Json())
      .Add("rewards",
           std::map<std::string, double>(harbor.rewards().begin(), harbor.rewards().end()))
      .Add("failure", Name(harbor.failure()))
      .Add("agentTimedOut", harbor.agent_timed_out());
}

inline std::string Print(const Json& json, JsonLayout layout) {
  return json.dump(layout == JsonLayout::kIndented ? 2 : -1, ' ', /*ensure_ascii=*/false,
                   Json::error_handler_t::replace);
}

}  // namespace fixrunner::json
