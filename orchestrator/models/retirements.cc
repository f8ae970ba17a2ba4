#include "orchestrator/models/retirements.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "common/settings_table.h"

namespace fixrunner::orchestrator {
namespace {

struct Shutdown {
  const char* date;
  // A pattern, which a name matches with or without the date of a snapshot.
  const char* models;
};

// The models with tools that the vendors' SDKs list as deprecated. The first match counts.
constexpr Shutdown kShutdowns[] = {
    {"2026-02-12", "codex-mini-latest"},
    {"2026-07-23", R"(gpt-5\.1-codex|gpt-5(\.1)?-chat-latest)"},
    {"2026-08-10", R"(gpt-5\.[23]-chat-latest)"},
    {"2026-10-23",
     R"(gpt-4\.1-nano|o[34]-mini|o1|gpt-4o-2024-05-13|gpt-4(-turbo)?|gpt-3\.5-turbo)"},
    {"2026-12-11", "gpt-5(-mini|-nano)?|o3"},
    {"2027-01-14", R"(gpt-4(\.1|o)(-mini)?)"},
    {"2027-01-22", "claude-opus-4-5"},
    {"2027-04-01", R"(gpt-5\.4-nano|gpt-5\.1)"},
};

}  // namespace

Retirement RetirementOf(absl::string_view model, absl::Time now) {
  const std::string name(model);
  for (const auto& [date, models] : kShutdowns) {
    if (!RE2::FullMatch(name, absl::StrCat("(", models, R"()(-\d{4}-?\d\d-?\d\d)?)"))) continue;
    const bool is_claude = name.starts_with("claude");
    const bool is_past = absl::FormatTime("%Y-%m-%d", now, absl::UTCTimeZone()) >= date;
    return {absl::StrCat(is_claude ? "Anthropic" : "OpenAI", is_past ? " retired " : " retires ",
                         name, " on ", date, "."),
            absl::StrCat("Set MODEL or --model to a current one, such as ",
                         is_claude ? kDefaultAnthropicModel : kDefaultOpenAiModel, "."),
            is_past};
  }
  return {};
}

}  // namespace fixrunner::orchestrator
