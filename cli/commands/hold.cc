#include <iostream>
#include <string>

#include "absl/strings/str_split.h"
#include "cli/commands/commands.h"
#include "cli/commands/session.h"
#include "common/status.h"

namespace fixrunner::cli {

absl::StatusOr<ExitCode> Execute(const HoldOptions& /*options*/, const GlobalOptions& global) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kAll));
  // A wrong address or token shows now.
  RETURN_IF_ERROR(client->Call(rpc::kGetConfig).status());
  RETURN_IF_ERROR(Print("ready\n").status());

  std::string owned;
  for (std::string line; std::getline(std::cin, line);) owned = line;
  absl::Status status;
  for (const absl::string_view word :
       absl::StrSplit(owned, absl::ByAnyChar(" \t\r"), absl::SkipEmpty())) {
    const std::string id(word);
    absl::Status cancelled = client->Call(rpc::kCancelRun, id).status();
    if (absl::IsNotFound(cancelled)) cancelled = client->Call(rpc::kCancelEval, id).status();
    if (!absl::IsNotFound(cancelled)) status.Update(cancelled);
  }
  RETURN_IF_ERROR(status);
  return ExitCode::kSuccess;
}

}  // namespace fixrunner::cli
