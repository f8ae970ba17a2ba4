#include "cli/view/chat_view.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "api/chat/program.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"

namespace fixrunner::cli {

ChatView::Output ChatView::Show(const v1::ChatEvent& event) {
  if (event.has_text_delta()) {
    const v1::ChatEvent::TextDelta& delta = event.text_delta();
    const bool is_new = std::exchange(block_, delta.block()) != delta.block();
    const std::string out = (is_new ? EndLine() : "") + PrintableText(delta.text());
    line_is_open_ = !out.ends_with('\n');
    return {.out = out};
  }
  Output output = {.out = EndLine()};
  if (event.has_tool_start()) output.err = ProgramText(event.tool_start());
  if (event.has_tool_end()) output.err = ResultText(event.tool_end().result());
  if (event.has_text_reset()) {
    output.err = style_.Paint(Tone::kCaution, "The reply broke off, and begins again.") + "\n";
  }
  if (event.has_retry()) {
    output.err = style_.Paint(Tone::kCaution, PrintableLine(event.retry().notice())) + "\n";
  }
  if (!event.done().notice().empty()) {
    output.err = style_.Paint(Tone::kCaution, PrintableLine(event.done().notice())) + "\n";
  }
  return output;
}

std::string ChatView::EndLine() { return std::exchange(line_is_open_, false) ? "\n" : ""; }

std::string ChatView::ProgramText(const v1::ChatEvent::ToolStart& start) const {
  const std::string timing =
      absl::StrFormat(", generated in %.1f s", static_cast<double>(start.gen_ms()) / 1000);
  return absl::StrCat(style_.Paint(Tone::kQuiet, "┌ "),
                      style_.Paint(Tone::kAccent, LanguageName(start.program().language())),
                      style_.Paint(Tone::kQuiet, timing), "\n",
                      Framed(PrintableText(start.program().code())));
}

std::string ChatView::ResultText(const v1::ProgramResult& result) const {
  const std::string output =
      Framed(PrintableLog(result.stdout_text())) + Framed(PrintableLog(result.stderr_text()));
  const std::string timing = absl::StrFormat(" in %.1f ms", result.exec_ms());
  const std::string outcome = result.has_error() ? style_.Paint(Tone::kBad, "failed" + timing) +
                                                       ": " + PrintableText(result.error())
                                                 : style_.Paint(Tone::kGood, "ran" + timing);
  return absl::StrCat(output.empty() ? "" : style_.Paint(Tone::kQuiet, "├ output") + "\n", output,
                      FilesText(result), style_.Paint(Tone::kQuiet, "└ "), outcome, "\n");
}

std::string ChatView::FilesText(const v1::ProgramResult& result) const {
  if (result.files().empty()) return "";
  std::string list;
  for (const v1::ProgramFile& file : result.files()) {
    absl::StrAppend(&list, PrintableLine(file.name()), ", ", SizeText(std::ssize(file.content())),
                    "\n");
  }
  const char* heading =
      saves_files_ ? "├ wrote" : "├ wrote, but nothing is saved without --save-to";
  return style_.Paint(Tone::kQuiet, heading) + "\n" + Framed(list);
}

std::string ChatView::Framed(absl::string_view text) const {
  text = absl::StripTrailingAsciiWhitespace(text);
  std::string framed;
  if (text.empty()) return framed;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    absl::StrAppend(&framed, style_.Paint(Tone::kQuiet, "│ "), line, "\n");
  }
  return framed;
}

}  // namespace fixrunner::cli
