#include "cli/view/transcript.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

using Entry = v1::TranscriptEntry;

constexpr size_t kMaxArgumentWidth = 80;

// The command or the path.
std::string MainArgument(const Entry::ToolCall& call) {
  const auto arguments = nlohmann::json::parse(call.arguments(), nullptr, false);
  const auto found = arguments.find(call.name() == "bash" ? "command" : "path");
  const std::string line =
      PrintableLine(found != arguments.end() && found->is_string() ? found->get<std::string>()
                                                                   : call.arguments());
  return Shortened(line, kMaxArgumentWidth);
}

std::string Paragraph(absl::string_view text) {
  return text.empty() ? "" : absl::StrCat(absl::StripSuffix(PrintableLog(text), "\n"), "\n");
}

std::string TitleOf(const Entry& entry) {
  const std::string took = DurationText(entry.duration_ms());
  switch (entry.kind()) {
    case Entry::KIND_SYSTEM:
      return "System";
    case Entry::KIND_USER:
      return absl::StrCat("To the engine, after attempt ", entry.attempt_number());
    case Entry::KIND_MODEL:
      return absl::StrCat("Model · ", took, " · ", UsageText(entry.usage()));
    case Entry::KIND_TOOL_RESULT:
      return absl::StrCat(entry.is_error() ? "Error · " : "Result · ", took);
    case Entry::KIND_AGENT_OUTPUT:
      return "Agent";
    default:
      return "Notice";
  }
}

}  // namespace

std::string UsageText(const v1::Usage& usage) {
  std::string text = Counted(usage.input_tokens(), "token") + " in";
  if (usage.cache_read_tokens() > 0) {
    absl::StrAppend(&text, " (", usage.cache_read_tokens(), " cached)");
  }
  absl::StrAppend(&text, ", ", usage.output_tokens(), " out");
  if (usage.has_cost_usd()) absl::StrAppendFormat(&text, ", $%.4f", usage.cost_usd());
  return text;
}

std::string EntryLines(const Entry& entry, Style style) {
  if (entry.kind() == Entry::KIND_NOTICE) {
    return absl::StrCat("    ", style.Paint(Tone::kQuiet, PrintableLine(entry.text())), "\n");
  }
  std::string lines;
  for (const Entry::ToolCall& call : entry.tool_calls()) {
    absl::StrAppendFormat(&lines, "  %s %-10s %s\n", style.Paint(Tone::kQuiet, "·"),
                          PrintableLine(call.name()), MainArgument(call));
  }
  return lines;
}

std::string TranscriptText(std::vector<Entry> transcript, Style style) {
  std::ranges::stable_sort(transcript, {}, &Entry::candidate);
  std::string text;
  for (auto entry = transcript.begin(); entry != transcript.end(); ++entry) {
    const std::string whose =
        entry->candidate() == 0 ? "" : absl::StrCat("Candidate ", entry->candidate(), " · ");
    absl::StrAppend(&text, text.empty() ? "" : "\n",
                    style.Paint(Tone::kStrong, whose + TitleOf(*entry)), "\n");
    std::string body = entry->text();
    while (entry->kind() == Entry::KIND_AGENT_OUTPUT && entry + 1 != transcript.end() &&
           entry[1].kind() == Entry::KIND_AGENT_OUTPUT) {
      body += (++entry)->text();
    }
    absl::StrAppend(&text, style.Paint(Tone::kQuiet, Paragraph(entry->reasoning())),
                    Paragraph(body));
    for (const Entry::ToolCall& call : entry->tool_calls()) {
      absl::StrAppend(&text, style.Paint(Tone::kAccent, PrintableLine(call.name())), " ",
                      PrintableLine(call.arguments()), "\n");
    }
  }
  return text;
}

}  // namespace fixrunner::cli
