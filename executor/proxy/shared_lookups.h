#pragma once

#include "absl/time/time.h"
#include "common/addresses.h"

namespace fixrunner::executor {

// Asks `resolver` once for all who want a name at the same time, and keeps its addresses for
// `lifetime`. A failure is not kept. Through a proxy, some installs open a connection for each
// package, and name servers drop parts of such a burst.
Resolver WithSharedLookups(Resolver resolver, absl::Duration lifetime = absl::Seconds(30));

}  // namespace fixrunner::executor
