#include "cli/client/chat_client.h"

#include "cli/client/connection.h"
#include "fixrunner/v1/chat.grpc.pb.h"

namespace fixrunner::cli {

absl::Status AskChat(Connection& connection, const v1::AskRequest& request,
                     const std::function<absl::Status(const v1::ChatEvent&)>& on_event) {
  grpc::ClientContext context;
  connection.Prepare(context);
  const auto stream = v1::Chat::Stub(connection.channel()).Ask(&context, request);
  absl::Status shown;
  for (v1::ChatEvent event; shown.ok() && stream->Read(&event);) shown = on_event(event);
  if (!shown.ok()) context.TryCancel();
  const absl::Status finished = connection.Translate(stream->Finish());
  return shown.ok() ? finished : shown;
}

}  // namespace fixrunner::cli
