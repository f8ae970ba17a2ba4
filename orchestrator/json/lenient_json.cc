#include "orchestrator/json/lenient_json.h"

#include <algorithm>

#include "common/text.h"

namespace fixrunner::orchestrator::lenient {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 100;
// So that sums of counts cannot overflow.
constexpr double kMaxCount = 1e12;

bool IsDeeperThan(const json& value, int depth) {
  if (!value.is_structured()) return false;
  return depth == 0 || std::any_of(value.begin(), value.end(), [&](const json& member) {
           return IsDeeperThan(member, depth - 1);
         });
}

}  // namespace

json ParseObject(absl::string_view text) {
  json value = json::parse(ToValidUtf8(text), nullptr, /*allow_exceptions=*/false);
  if (!value.is_object() || IsDeeperThan(value, kMaxDepth)) return nullptr;
  return value;
}

std::string Print(const json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);
}

const json& At(const json& object, const char* name) {
  static const json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

const std::string& TextAt(const json& object, const char* name) {
  static const std::string kEmpty;
  const json& value = At(object, name);
  return value.is_string() ? value.get_ref<const std::string&>() : kEmpty;
}

const json::array_t& ListAt(const json& object, const char* name) {
  static const json::array_t kEmpty;
  const json& value = At(object, name);
  return value.is_array() ? value.get_ref<const json::array_t&>() : kEmpty;
}

int64_t CountAt(const json& object, const char* name) {
  const json& value = At(object, name);
  if (!value.is_number()) return 0;
  return static_cast<int64_t>(std::clamp(value.get<double>(), 0.0, kMaxCount));
}

}  // namespace fixrunner::orchestrator::lenient
