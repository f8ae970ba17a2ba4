"""What the REST tests share."""

import io
import json
import subprocess
import zipfile

from harness import SUM_PROJECT, Response

NO_SUCH_ID = "00000000-0000-4000-8000-000000000000"
INVOICE = {"type": "fixture", "fixtureId": "invoice-calculator-bug"}


def only_test(*words):
    """A `commands` object that skips the install and the build."""
    return {"install": False, "test": list(words), "build": False}


SUM_COMMANDS = only_test("node", "--test")
PASS_AT_ONCE = only_test("node", "-e", "0")
PRINT_AND_HANG = only_test("node", "-e", "console.log('up'); setInterval(() => {}, 1000)")


def curl(server, path, *flags, stdin=None):
    """Sends no token unless the flags do."""
    write_out = '%{stderr}{"status": %{response_code}, "type": "%{content_type}"}'
    done = subprocess.run(
        ["curl", "-q", "-s", "--noproxy", "*", "-w", write_out, *flags, server.url + path],
        input=stdin or b"",
        capture_output=True,
        timeout=300,
        check=True,
    )
    facts = json.loads(done.stderr)
    return Response(facts["status"], {"content-type": facts["type"]}, done.stdout)


def make_zip(files, compression=zipfile.ZIP_DEFLATED, comment=b""):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        archive.comment = comment
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def post_zip(server, archive, *flags, form="file=@-;filename=project.zip"):
    return curl(server, "/api/uploads", "-F", form, *flags, stdin=archive)


def upload(server, files=SUM_PROJECT):
    """Gives a `source` for the files."""
    token = ["-H", f"Authorization: Bearer {server.token}"] if server.token else []
    answer = post_zip(server, make_zip(files), *token)
    assert answer.status == 201, answer.body
    return {"type": "upload", "uploadId": answer.json()["uploadId"]}


def run_ids(server, query="limit=500"):
    return [run["id"] for run in server.request("GET", f"/api/runs?{query}").json()["runs"]]
