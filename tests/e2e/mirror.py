"""A private mirror on loopback, with its own CA and one package for each package manager."""

import base64
import hashlib
import io
import json
import ssl
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARCHIVES = (".tgz", ".whl", ".zip", "/download")


def tarball(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def npm_pages(url, **more):
    manifest = {"name": "inhouse", "version": "1.0.0", **more}
    package = tarball({"package/package.json": json.dumps(manifest), "package/index.js": ""})
    dist = {
        "tarball": f"{url}/npm/inhouse/-/inhouse-1.0.0.tgz",
        "shasum": hashlib.sha1(package).hexdigest(),
        "integrity": "sha512-" + base64.b64encode(hashlib.sha512(package).digest()).decode(),
    }
    versions = {"1.0.0": {**manifest, "dist": dist}}
    return {
        "/npm/inhouse": {"name": "inhouse", "dist-tags": {"latest": "1.0.0"}, "versions": versions},
        "/npm/inhouse/-/inhouse-1.0.0.tgz": package,
    }


def pip_pages():
    wheel = "/pip/inhouse-1.0-py3-none-any.whl"
    files = {
        "inhouse.py": "",
        "inhouse-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: inhouse\nVersion: 1.0\n",
        "inhouse-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "inhouse-1.0.dist-info/RECORD": "",
    }
    return {"/pip/inhouse/": f'<!DOCTYPE html><a href="{wheel}">wheel</a>', wheel: zipped(files)}


def go_pages():
    page = "/go/corp.test/inhouse/@v/v1.0.0"
    go_mod = "module corp.test/inhouse\n"
    files = {"go.mod": go_mod, "inhouse.go": "package inhouse\n"}
    return {
        f"{page}.info": {"Version": "v1.0.0"},
        f"{page}.mod": go_mod,
        f"{page}.zip": zipped({f"corp.test/inhouse@v1.0.0/{n}": t for n, t in files.items()}),
    }


def cargo_pages(url):
    manifest = '[package]\nname = "inhouse"\nversion = "1.0.0"\n'
    crate = tarball({"inhouse-1.0.0/Cargo.toml": manifest, "inhouse-1.0.0/src/lib.rs": ""})
    entry = {"name": "inhouse", "vers": "1.0.0", "deps": [], "features": {}}
    return {
        "/cargo/config.json": {"dl": f"{url}/cargo"},
        "/cargo/in/ho/inhouse": {**entry, "cksum": hashlib.sha256(crate).hexdigest()},
        "/cargo/inhouse/1.0.0/download": crate,
    }


def make_certificates(folder):
    def issue(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
        command = ["openssl", "req", "-x509", *key, *files, *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    issue("ca", "-addext", "keyUsage=keyCertSign")
    issue(
        "server",
        *("-CA", "ca.pem", "-CAkey", "ca.key"),
        *("-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"),
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        page = self.server.pages.get(self.path)
        kind = {dict: "application/json", str: "text/html"}.get(type(page), "application/zip")
        text = json.dumps(page) if isinstance(page, dict) else page or ""
        body = text.encode() if isinstance(text, str) else text
        self.send_response(404 if page is None else 200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=3600")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    """A context manager. `requests` has each request's path and Authorization header."""

    def __init__(self, folder, scheme="https"):
        super().__init__(("127.0.0.1", 0), Handler)
        make_certificates(folder)
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "server.pem", folder / "server.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.ca = folder / "ca.pem"
        self.host = f"localhost:{self.server_port}"
        self.url = f"{scheme}://{self.host}"
        self.pages = npm_pages(self.url) | pip_pages() | go_pages() | cargo_pages(self.url)
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def downloads(self):
        return [path for path, _ in self.requests if path.endswith(ARCHIVES)]
