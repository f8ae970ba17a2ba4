#pragma once

#include <string>

#include "cli/view/terminal.h"
#include "fixrunner/v1/chat.pb.h"

namespace fixrunner::cli {

// A chat as it streams: the model's words are for stdout, and its programs for stderr.
class ChatView {
 public:
  // To be written in this order.
  struct Output {
    std::string out;
    std::string err;
  };

  ChatView(Style err_style, bool saves_files) : style_(err_style), saves_files_(saves_files) {}

  Output Show(const v1::ChatEvent& event);
  // For stdout: ends the line that the model's words have left open, if any.
  std::string EndLine();

 private:
  std::string ProgramText(const v1::ChatEvent::ToolStart& start) const;
  std::string ResultText(const v1::ProgramResult& result) const;
  std::string FilesText(const v1::ProgramResult& result) const;
  std::string Framed(absl::string_view text) const;

  const Style style_;
  const bool saves_files_;
  std::string block_;
  bool line_is_open_ = false;
};

}  // namespace fixrunner::cli
