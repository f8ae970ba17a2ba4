import tempfile
from pathlib import Path

import fixrunner

HIDDEN_TESTS = """\
--- /dev/null
+++ b/test_mean.py
@@ -0,0 +1,4 @@
+import unittest, mean
+class Mean(unittest.TestCase):
+    def test_two(self): self.assertEqual(mean.mean([1, 2]), 1.5)
+    def test_one(self): self.assertEqual(mean.mean([4]), 4)
"""
BUG = "def mean(xs): return sum(xs) // len(xs)"


def patch(code: str) -> str:
    return f"--- a/mean.py\n+++ b/mean.py\n@@ -1 +1 @@\n-{BUG}\n+{code}\n"


candidates = [  # A model would write these.
    patch("def mean(xs): return sum(xs) / len(xs)"),
    patch("def mean(xs): return max(xs)"),
    patch("def mean(xs): return 1.5"),
    "Sorry, I cannot find the bug.",
]

with tempfile.TemporaryDirectory() as project, fixrunner.Client() as client:
    Path(project, "mean.py").write_text(BUG + "\n")
    task = fixrunner.Task(project, test_patch=HIDDEN_TESTS, install="", test="python3 -m unittest")
    for score in client.score(task, candidates):
        print(score.reward, score.verdict)
