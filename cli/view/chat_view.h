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

  explicit ChatView(Style err_style) : style_(err_style) {}

  Output Show(const v1::ChatEvent& event);
  // For stdout: ends the line that the model's words have left open, if any.
  std::string EndLine();

 private:
  std::string ProgramText(const v1::ChatEvent::ToolStart& start) const;
  std::string ResultText(const v1::ProgramResult& result) const;
  std::string Framed(absl::string_view text) const;

  const Style style_;
  std::string block_;
  bool line_is_open_ = false;
};

}  // namespace fixrunner::cli
