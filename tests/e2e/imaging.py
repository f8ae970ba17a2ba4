"""Makes container images, and serves them from a real registry on loopback."""

import base64
import gzip
import hashlib
import http.client
import http.server
import io
import json
import platform
import socket
import subprocess
import tarfile
import threading
import time
import urllib.parse
from pathlib import Path

from harness import free_port, wait_for

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
OCI = "application/vnd.oci.image"
APPLETS = "sh cat ls id find mkdir rm ln mv touch sort stat chown env grep true"
LOGIN = base64.b64encode(b"reader:correct-horse").decode()
FILE_TIME = 1_600_000_000
# Settings under which a row that falls back to its repository's URL fails, and uses no network.
NO_CLONING = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "url.file:///nonexistent/.insteadOf",
    "GIT_CONFIG_VALUE_0": "https://",
}


def tool(*words, **more):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, **more).stdout


def layer(entries):
    """A tar archive. A name that ends in `/` is a folder. A value is a file's content, or one of
    ("->", symlink's target), ("=", hard link's target) and (mode, content)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, value in entries.items():
            kind, content = value if isinstance(value, tuple) else (0o755, value)
            entry = tarfile.TarInfo(name)
            entry.mtime = FILE_TIME
            if kind in ("->", "="):
                entry.type = tarfile.SYMTYPE if kind == "->" else tarfile.LNKTYPE
                entry.linkname, content = content, b""
            else:
                entry.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
                entry.mode = kind
            content = content.encode() if isinstance(content, str) else content
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def busybox():
    return layer(
        {
            "usr/bin/busybox": Path("/bin/busybox").read_bytes(),
            **{f"usr/bin/{name}": ("->", "busybox") for name in APPLETS.split()},
            "bin": ("->", "usr/bin"),
            "etc/passwd": "root:x:0:0::/root:/bin/sh\napp:x:1234:77::/home/app:/bin/sh\n",
            "etc/resolv.conf": ("->", "/run/resolver/resolv.conf"),
        }
    )


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


class Layout:
    """An OCI layout."""

    def __init__(self, path):
        self.path, self.entries = path, []
        (path / "blobs/sha256").mkdir(parents=True)
        (path / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')

    def blob(self, descriptor):
        return self.path / "blobs" / descriptor["digest"].replace(":", "/")

    def put(self, kind, data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        descriptor = {"mediaType": f"{OCI}.{kind}", "digest": digest(data), "size": len(data)}
        self.blob(descriptor).write_bytes(data)
        return descriptor

    def manifest(self, layers, architecture=ARCHITECTURE, ids=None, **config):
        machine = {"os": "linux", "architecture": architecture}
        rootfs = {"type": "layers", "diff_ids": ids or list(map(digest, layers))}
        self.last = {
            "schemaVersion": 2,
            "mediaType": f"{OCI}.manifest.v1+json",
            "config": self.put("config.v1+json", {**machine, "config": config, "rootfs": rootfs}),
            "layers": [
                self.put("layer.v1.tar+gzip", gzip.compress(one, 1, mtime=0)) for one in layers
            ],
        }
        return {**self.put("manifest.v1+json", self.last), "platform": machine}

    def tag(self, name, descriptor):
        self.entries.append(
            {**descriptor, "annotations": {"org.opencontainers.image.ref.name": name}}
        )
        index = {"schemaVersion": 2, "manifests": self.entries}
        (self.path / "index.json").write_text(json.dumps(index))
        return f"oci:{self.path}:{name}"

    def add(self, name, layers, **config):
        return self.tag(name, self.manifest(layers, **config))

    def add_index(self, name, manifests):
        index = {"schemaVersion": 2, "mediaType": f"{OCI}.index.v1+json", "manifests": manifests}
        return self.tag(name, self.put("index.v1+json", index))


class Loopback(http.server.ThreadingHTTPServer):
    """Answers GET and HEAD with `answer(request)`, until the `with` ends."""

    def __init__(self, answer):
        methods = {"do_GET": answer, "do_HEAD": answer, "log_message": lambda *_: None}
        handler = type("Handler", (http.server.BaseHTTPRequestHandler,), methods)
        super().__init__(("127.0.0.1", 0), handler)
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def forward(request, registry, cuts=()):
    """Hangs up halfway through a blob whose digest is in `cuts`."""
    upstream = http.client.HTTPConnection(registry.host)
    upstream.request(request.command, request.path, headers=dict(request.headers))
    reply = upstream.getresponse()
    body = reply.read()
    request.send_response(reply.status)
    for header in reply.getheaders():
        request.send_header(*header)
    request.end_headers()
    is_cut = request.path.rpartition("/")[2] in cuts
    request.wfile.write(body[: len(body) // 2] if is_cut else body)


def token_server(folder):
    """Grants any scope to LOGIN, and passes other requests on to its `registry`. Gives the server,
    and the settings of a registry that trusts it."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    flags = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tokens"]
    tool("openssl", "req", *flags, "-keyout", key, "-out", certificate)
    chain = ["".join(certificate.read_text().splitlines()[1:-1])]

    def encode(data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    def answer(request):
        if not request.path.startswith("/token"):
            return forward(request, server.registry)
        scopes = urllib.parse.parse_qs(urllib.parse.urlsplit(request.path).query).get("scope", [])
        access = [
            {"type": kind, "name": name, "actions": actions.split(",")}
            for kind, name, actions in (scope.split(":") for scope in scopes)
            if request.headers["Authorization"] == f"Basic {LOGIN}"
        ]
        claims = {"iss": "tokens", "aud": "registry", "exp": int(time.time()) + 600}
        signed = encode({"alg": "RS256", "x5c": chain}) + b"." + encode(claims | {"access": access})
        signature = tool("openssl", "dgst", "-sha256", "-sign", key, input=signed)
        request.send_response(200)
        request.end_headers()
        request.wfile.write(b'{"token": "%s.%s"}' % (signed, encode(signature)))

    server = Loopback(answer)
    token = {"realm": f"http://{server.host}/token", "service": "registry", "issuer": "tokens"}
    return server, {"auth": {"token": {**token, "rootcertbundle": str(certificate)}}}


class Registry:
    """Debian's docker-registry. A context manager that stops it."""

    def __init__(self, folder, **settings):
        port = free_port()
        self.host, self.log = f"127.0.0.1:{port}", folder / "registry.log"
        storage = {"filesystem": {"rootdirectory": str(folder / "registry")}}
        settings |= {"version": "0.1", "storage": storage, "http": {"addr": self.host}}
        (folder / "registry.yml").write_text(json.dumps(settings))
        with self.log.open("w") as log:
            command = ["docker-registry", "serve", folder / "registry.yml"]
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.DEVNULL)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_for(listens, "the registry")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def push(self, image, name, *flags):
        target = f"{self.host}/{name}"
        tool(
            "skopeo",
            "copy",
            "--all",
            "--dest-tls-verify=false",
            *flags,
            image,
            f"docker://{target}",
        )
        return target


def shell(cli, source, image, script, *flags, **settings):
    """A run whose test is the script."""
    test = "sh -c '" + script.replace("'", "'\\''") + "'"
    return cli.fix(source, "--image", image, "--test", test, *flags, **settings)


def output(run):
    assert run["verdict"] == "already_passing", (run["message"], run["attempts"])
    return run["attempts"][-1]["commands"][0]["stdout"]
