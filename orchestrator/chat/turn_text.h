#pragma once

#include <functional>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/chat.pb.h"

namespace fixrunner::orchestrator {

using ChatEventSink = std::function<void(const v1::ChatEvent&)>;

// Turns the text of one turn into events. When a reply breaks off and is tried again, what the
// client has already is not sent twice, and what has become untrue is taken back.
class TurnText {
 public:
  // The sink must outlive it.
  TurnText(int turn, const ChatEventSink& emit) : turn_(turn), emit_(emit) {}

  void Add(int block, absl::string_view text);
  // The reply begins again.
  void Retry();
  // The reply is whole.
  void Finish();

 private:
  struct Block {
    std::string shown;
    // How much of that the current try has said.
    size_t confirmed = 0;
  };

  void Show(int index, absl::string_view text);
  void KeepOnlyConfirmed(int index);
  std::string NameOf(int index) const;

  const int turn_;
  const ChatEventSink& emit_;
  std::map<int, Block> blocks_;
};

}  // namespace fixrunner::orchestrator
