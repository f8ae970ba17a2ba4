"""Runs each fuzzer for a time, from a few seeds and from what its earlier runs found."""

import argparse
import io
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build" / "sanitize"


def form_with_zip():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("top/a", "text" * 9, zipfile.ZIP_DEFLATED)
        files.writestr("top/d/b", "")
        link = zipfile.ZipInfo("top/link")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        files.writestr(link, "d/b")
    head = b'--e\r\nContent-Disposition: form-data; name="file"; filename="a.zip"\r\n\r\n'
    return head + archive.getvalue() + b"\r\n--e--\r\n"


SEEDS = {
    "diff": [
        b"--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n 1\n-2\n+4\n 3\n",
        b"```diff\n--- d/crlf\n+++ d/crlf\n@@\n-2\n+3\n\\ No newline at end of file\n```\n",
        b'diff --git a/d/x "b/\\303\\274"\nold mode 100755\nnew mode 100644\n'
        b'rename from d/x\nrename to "\\303\\274"\n',
        b"diff --git a/n b/n\nnew file mode 120000\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+a\n",
        b"diff --git a/b b/b\nnew file mode 100644\nGIT binary patch\n"
        b"literal 2\nJcmZQz0ssI600RI3\n\n",
    ],
    "event_stream": [b"\xef\xbb\xbf: hi\r\nevent: a\r\ndata: 1\ndata: 2\r\rdata:\n\n"],
    "proxy_request": [
        b"CONNECT [::1]:443 HTTP/1.1\r\nHost: a",
        b"POST http://u:p%41@a.test:81/x?y HTTP/1.1\r\nContent-Length: 3\r\nConnection: close",
        b"HTTP/1.1 200 OK\r\nConnection: keep-alive",
    ],
    "test_report": [
        b"g\x16=== RUN   TestA\n    a_test.go:3: no\n\x16--- FAIL: TestA (0.00s)\n\x16FAIL\n",
        b"ca: test\nrunning 1 test\ntest a ... FAILED\n"
        b"---- a stdout ----\nno\ntest result: FAILED.\n",
        b'p{"event":"start"}\n{"event":"test","id":"a","status":"passed"}\n{"event":"end"}\n',
        b'j<testsuite name="s"><testcase name="a" file="f">'
        b'<failure message="m"/></testcase></testsuite>',
        b"tTAP version 13\n# Subtest: a\n    not ok 1 - b # TODO\n"
        b"      ---\n      at: x\n      ...\n"
        b"    1..1\nok 1 - a\n1..1\n",
    ],
    "upload": [form_with_zip()],
}


def survives(name, seconds):
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = [f"-max_total_time={seconds}", "-timeout=10", "-verbosity=0", "-print_final_stats=1"]
    flags += ["-print_funcs=0", f"-artifact_prefix={BUILD}/{name}-"]
    print(f"== {name}", flush=True)
    return subprocess.call([BUILD / "tests/fuzz" / f"{name}_fuzzer", *flags, corpus]) == 0


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--only", choices=SEEDS)
    parser.add_argument("--seconds", type=int, default=180, help="for each (default: 180)")
    args = parser.parse_args()
    results = [survives(name, args.seconds) for name in ([args.only] if args.only else SEEDS)]
    sys.exit(0 if all(results) else 1)


main()
