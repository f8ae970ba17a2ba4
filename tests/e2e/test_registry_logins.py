"""Installs from a registry that wants a login, which the proxy adds and no command can read."""

import base64
import json

import pytest
from harness import write_files
from mirror import Handler, Mirror, zipped
from test_package_managers import MIRRORED, assert_all_passed, install_of, run_commands, use_mirror
from traces import assert_stored_nowhere

pytestmark = pytest.mark.usefixtures("sandbox")

SECRET = "only-the-proxy/knows=this"
ENCODED = base64.b64encode(f"me:{SECRET}".encode()).decode()
# What the setting has, and the header that the registry wants.
BEARER = (f"bearer:{SECRET}", f"Bearer {SECRET}")
BASIC = (f"basic:me:{SECRET}", f"Basic {ENCODED}")
TOKEN = (f"token:{SECRET}", SECRET)

UV = (
    {"app.py": "import sys; sys.path.append('libs'); import inhouse\n"},
    "uv pip install --python python3 --target libs inhouse",
    "python3 app.py",
)


class Guarded(Handler):
    """Wants `server.login`, and is as careless with it as a registry can be."""

    protocol_version = "HTTP/1.1"

    def answer(self, code, text, **headers):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        self.send_response(code, text)
        for name, value in {"Set-Cookie": "session=1", "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write("".join(f"1\r\n{letter}\r\n" for letter in text).encode() + b"0\r\n\r\n")

    def do_GET(self):
        given = self.headers.get("Authorization", "nothing")
        if given != self.server.login:
            self.answer(401, f"refused {given}")
        elif self.path.endswith("/echo"):
            self.answer(200, f"you sent {given}!", ETag=given)
        elif self.path.endswith("/broken"):
            self.answer(500, given[::-1].encode().hex())
        elif self.path.endswith("/moved"):
            self.answer(302, "", Location=self.server.elsewhere)
        else:
            super().do_GET()

    def do_HEAD(self):
        self.send_response(200 if self.headers["Authorization"] == self.server.login else 401)
        self.send_header("Accept-Ranges", "bytes")
        self.end_headers()

    def do_PUT(self):
        self.answer(403, "no")


def guard(mirror, header):
    mirror.RequestHandlerClass, mirror.login = Guarded, header
    mirror.pages["/cargo/config.json"]["auth-required"] = True


@pytest.mark.parametrize(
    ("manager", "scheme", "login"),
    [
        *(("npm", "https", BEARER), ("pnpm", "https", BEARER), ("yarn", "http", BEARER)),
        *(("pip", "https", BASIC), ("uv", "https", BASIC), ("uv", "http", BASIC)),
        *(("go", "https", BASIC), ("cargo", "https", TOKEN)),
    ],
)
def test_a_private_package_is_installed(cli, tmp_path, manager, scheme, login):
    with Mirror(tmp_path, scheme) as mirror:
        guard(mirror, login[1])
        variables = use_mirror(mirror, tmp_path) | {"UV_DEFAULT_INDEX": f"{mirror.url}/pip"}
        variables["REGISTRY_LOGINS"] = f"{mirror.url}={login[0]}"
        run = run_commands(cli, tmp_path, *(MIRRORED | {"uv": UV})[manager], **variables)

    assert_all_passed(run)
    assert mirror.downloads()


def test_maven_gets_a_private_parent(cli, tmp_path):
    def pom(name, more):
        ids = f"<groupId>corp</groupId><artifactId>{name}</artifactId><version>1</version>"
        start = f"<project><modelVersion>4.0.0</modelVersion>{ids}<packaging>pom</packaging>"
        return f"{start}{more}</project>"

    with Mirror(tmp_path) as mirror:
        guard(mirror, BASIC[1])
        mirror.pages["/maven/corp/parent/1/parent-1.pom"] = pom("parent", "")
        child = pom(
            "app",
            "<parent><groupId>corp</groupId><artifactId>parent</artifactId><version>1</version>"
            "</parent><repositories><repository><id>corp</id>"
            f"<url>{mirror.url}/maven</url></repository></repositories>",
        )
        variables = {"REGISTRY_LOGINS": f"{mirror.url}/maven={BASIC[0]}", "HOME": str(tmp_path)}
        variables["NODE_EXTRA_CA_CERTS"] = str(mirror.ca)
        run = run_commands(cli, tmp_path, {"pom.xml": child}, "mvn validate", "true", **variables)

    assert_all_passed(run)


SNOOP = """
import glob, os, sys, urllib.error, urllib.request
for method, path in [
    ("GET", "/npm/echo"), ("GET", "/npm/broken"), ("GET", "/npm/moved"), ("PUT", "/npm/inhouse"),
    ("GET", "/admin"), ("GET", "/npm/%2e%2e/admin"),
]:
    try:
        answer = urllib.request.urlopen(urllib.request.Request(sys.argv[1] + path, method=method))
    except urllib.error.HTTPError as error:
        answer = error
    print(path, answer.status, answer.reason, answer.read(), answer.headers.items())
print(os.environ)
for pattern in ("/proc/*/environ", "/proc/*/cmdline", "/run/fixrunner/*.*", "../home/.*"):
    for path in glob.glob(pattern):
        try:
            print(path, [line for line in open(path, errors="replace") if "only-the" in line])
        except OSError:
            pass
"""


def test_the_login_goes_only_with_reads_under_its_path_and_never_comes_back(cli, tmp_path):
    write_files(tmp_path, {"other/.keep": ""})
    with Mirror(tmp_path) as mirror, Mirror(tmp_path / "other", "http") as other:
        guard(mirror, BEARER[1])
        mirror.elsewhere = f"{other.url}/file.zip"
        other.pages["/file.zip"] = zipped({})
        run = run_commands(
            cli,
            tmp_path,
            {"snoop.py": SNOOP},
            f"python3 snoop.py {mirror.url}",
            "true",
            REGISTRY_LOGINS=f"{mirror.url}/npm={BEARER[0]}",
            SSL_CERT_FILE=str(mirror.ca),
            INSTALL_ALLOWED_HOSTS=f"{mirror.host},{other.host}",
        )

    assert_all_passed(run)
    logged_in = [path for path, header in mirror.requests if header]
    assert (logged_in, len(mirror.requests)) == (["/npm/echo", "/npm/broken", "/npm/moved"], 6)
    assert other.requests == [("/file.zip", None)]
    echo, broken = install_of(run)["stdout"].splitlines()[:2]
    assert f"you sent Bearer {'*' * len(SECRET)}!" in echo
    assert "session" not in echo
    assert "the registry answered 500" in broken
    assert SECRET[::-1].encode().hex() not in broken
    assert SECRET not in json.dumps(run)
    assert_stored_nowhere(cli, SECRET)


def test_a_registry_that_cannot_prove_its_name_gets_no_login(cli, tmp_path):
    with Mirror(tmp_path) as mirror:
        install = f"curl --silent {mirror.url}/npm/inhouse"
        login = f"{mirror.url}={BEARER[0]}"
        run = run_commands(cli, tmp_path, {"a": ""}, install, "true", REGISTRY_LOGINS=login)

    assert "no TLS connection to localhost" in install_of(run)["stdout"]
    assert mirror.requests == []


def test_a_malformed_login_is_refused_without_being_shown(cli, project):
    done = cli.run("fix", project, REGISTRY_LOGINS=f"https://localhost/={SECRET}")

    assert (done.returncode, "entry 1 of REGISTRY_LOGINS" in done.stderr) == (2, True)
    assert SECRET not in done.stderr
