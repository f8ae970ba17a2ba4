#include "orchestrator/engines/agent_events.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxEventBytes = size_t{8} << 20;
// Sums of such numbers still fit an integer.
constexpr double kMaxReported = 1e12;

// A field is keys with dots between them. An array on the way stands for each of its items.
std::vector<const nlohmann::json*> ValuesAt(const nlohmann::json& event, const std::string& field) {
  std::vector<const nlohmann::json*> values = {&event};
  for (const absl::string_view key : absl::StrSplit(field, '.')) {
    for (const nlohmann::json* parent : std::exchange(values, {})) {
      const auto child = parent->find(std::string(key));
      if (child == parent->end()) continue;
      if (!child->is_array()) {
        values.push_back(&*child);
        continue;
      }
      for (const nlohmann::json& item : *child) values.push_back(&item);
    }
  }
  return values;
}

}  // namespace

std::string AgentEvents::Read(absl::string_view data) {
  std::string text;
  while (!data.empty()) {
    const size_t size = std::min(data.find('\n'), data.size() - 1) + 1;
    line_.append(data.data(), size);
    data.remove_prefix(size);
    if (line_.back() == '\n' || line_.size() > kMaxEventBytes) {
      text += ReadLine(std::exchange(line_, ""));
    }
  }
  return text;
}

std::string AgentEvents::ReadLine(const std::string& line) {
  const auto event = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!event.is_object()) return line;
  for (const auto& [count, fields] : agent_.usage) {
    for (const std::string& field : fields) {
      for (const nlohmann::json* value : ValuesAt(event, field)) {
        if (value->is_number()) sums_[count] += std::max(value->get<double>(), 0.0);
      }
    }
  }
  std::string text;
  for (const std::string& field : agent_.shown) {
    for (const nlohmann::json* value : ValuesAt(event, field)) {
      // A command is in the event of its start and in that of its end.
      if (!value->is_string() || *value == "" || *value == last_shown_) continue;
      last_shown_ = value->get<std::string>();
      text += last_shown_.ends_with('\n') ? last_shown_ : last_shown_ + "\n";
    }
  }
  return text;
}

v1::Usage AgentEvents::usage() const {
  const auto sum = [&](const char* count) {
    return sums_.contains(count) ? std::min(sums_.at(count), kMaxReported) : 0;
  };
  v1::Usage usage;
  usage.set_input_tokens(static_cast<int64_t>(sum("input")));
  usage.set_output_tokens(static_cast<int64_t>(sum("output")));
  usage.set_cache_read_tokens(static_cast<int64_t>(sum("cache_read")));
  usage.set_cache_write_tokens(static_cast<int64_t>(sum("cache_write")));
  if (sum("cost") > 0) usage.set_cost_usd(sum("cost"));
  return usage;
}

}  // namespace fixrunner::orchestrator
