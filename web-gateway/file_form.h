#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

struct FormFile {
  // As the client gave it, in valid UTF-8.
  std::string name;
  // In lower case, without parameters.
  std::string media_type;
};

// An error from either ends the reading, and is returned as it is.
struct FileReceiver {
  std::function<absl::Status(const FormFile&)> begin;
  std::function<absl::Status(absl::string_view)> append;
};

// Reads a multipart/form-data body that has one file, in the field `field`, and hands that file on
// as it arrives. Fields that are not files are passed over. Only an OK result shows that the file
// was whole.
// NOT_FOUND: it is no such form, or has no file.
// INVALID_ARGUMENT: it is malformed or cut short, or has another file.
absl::Status ReadFileForm(const Request& request, absl::string_view field,
                          const FileReceiver& receiver);

}  // namespace fixrunner::gateway
