#pragma once

#include <string>

// Makes renames work in a sandbox as they do on one plain disk. The kernel refuses two kinds with
// EXDEV: of a folder that lies in an overlay's lower layer, and between the workspace and /tmp. So
// each rename is reported to the launcher, which carries out those two by moving file after file.
// That is not atomic, and a process that has such a folder open keeps the old, empty one.

namespace fixrunner::executor::launcher {

// Makes the renames of this process and its descendants wait for an answer on the descriptor that
// it gives. Negative: the kernel cannot, and they stay as they are.
int ReportRenames();

// Answers the rename that is waiting on `reports`. `workspace` is any folder of the workspace.
void AnswerRename(int reports, const std::string& workspace);

}  // namespace fixrunner::executor::launcher
