#pragma once

#include <string>
#include <vector>

#include "fixrunner/v1/orchestrator.pb.h"
#include "orchestrator/store/database.h"

// Which runs a list has. A run is known here by its arrival number.
namespace fixrunner::orchestrator::rows {

// All that a search looks in, in lower case.
std::string WordsOf(const v1::Run& run);
// What each row must have, in lower case.
std::vector<std::string> SearchTerms(const std::string& search);

// Up to `count` of those that the request's filters pass: from `first` towards older ones, or after
// it towards newer ones.
std::vector<int64_t> RunsFrom(SQLite::Database& db, const v1::ListRunsRequest& request,
                              int64_t first, int count);
std::vector<int64_t> RunsAfter(SQLite::Database& db, const v1::ListRunsRequest& request,
                               int64_t first, int count);

}  // namespace fixrunner::orchestrator::rows
