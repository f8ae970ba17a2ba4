#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::executor {

// The certificates of a PEM file in the JKS format, which every JDK reads. It lacks the closing
// digest, which is read only where a password is given. Empty if there are none.
std::string TrustStoreOf(absl::string_view pem);

}  // namespace fixrunner::executor
