#pragma once

#include "absl/strings/numbers.h"
#include "common/status.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway::routes {

// A request for a list, with the query's `limit` and `cursor`.
template <typename List>
absl::StatusOr<List> ReadPaging(const Request& request) {
  List list;
  ASSIGN_OR_RETURN(*list.mutable_cursor(), request.Query("cursor"));

  ASSIGN_OR_RETURN(const std::string limit, request.Query("limit"));
  if (!limit.empty()) {
    int number = 0;
    if (!absl::SimpleAtoi(limit, &number) || number < 1) {
      return absl::InvalidArgumentError("limit must be an integer from 1 to 500");
    }
    list.set_limit(number);
  }
  return list;
}

}  // namespace fixrunner::gateway::routes
