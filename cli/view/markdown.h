#pragma once

#include <string>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// The result for a pull request's comment or a job summary, in GitHub's Markdown: about one screen,
// and under 32 kB. Text from the repository can make no markup, link or mention.
std::string ResultMarkdown(const v1::Run& run);

}  // namespace fixrunner::cli
