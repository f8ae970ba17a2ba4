#pragma once

#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

inline void AddUsage(const v1::Usage& more, v1::Usage& sum) {
  sum.set_input_tokens(sum.input_tokens() + more.input_tokens());
  sum.set_output_tokens(sum.output_tokens() + more.output_tokens());
  sum.set_cache_read_tokens(sum.cache_read_tokens() + more.cache_read_tokens());
  sum.set_cache_write_tokens(sum.cache_write_tokens() + more.cache_write_tokens());
  if (more.has_cost_usd()) sum.set_cost_usd(sum.cost_usd() + more.cost_usd());
}

}  // namespace fixrunner
