#include "orchestrator/chat/turn_text.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {

void TurnText::Add(int block, absl::string_view text) {
  Block& state = blocks_[block];
  const absl::string_view expected =
      absl::string_view(state.shown).substr(state.confirmed, text.size());
  if (text.substr(0, expected.size()) == expected) {
    state.confirmed += expected.size();
    text.remove_prefix(expected.size());
  } else {
    KeepOnlyConfirmed(block);
  }
  Show(block, text);
}

void TurnText::Retry() {
  for (auto& [index, block] : blocks_) block.confirmed = 0;
}

void TurnText::Finish() {
  for (const auto& [index, block] : blocks_) {
    if (block.confirmed < block.shown.size()) KeepOnlyConfirmed(index);
  }
}

void TurnText::Show(int index, absl::string_view text) {
  if (text.empty()) return;
  Block& block = blocks_[index];
  absl::StrAppend(&block.shown, text);
  block.confirmed = block.shown.size();
  v1::ChatEvent event;
  event.mutable_text_delta()->set_block(NameOf(index));
  event.mutable_text_delta()->set_text(std::string(text));
  emit_(event);
}

void TurnText::KeepOnlyConfirmed(int index) {
  v1::ChatEvent event;
  event.mutable_text_reset()->set_block(NameOf(index));
  emit_(event);
  const Block old = std::exchange(blocks_[index], {});
  Show(index, old.shown.substr(0, old.confirmed));
}

std::string TurnText::NameOf(int index) const { return absl::StrCat(turn_, "-", index); }

}  // namespace fixrunner::orchestrator
