"""Real installs through the sandbox's proxy, and tests that then run with no network."""

import json
import os
import subprocess

import pytest
from chatting import PATIENT, javascript, printed
from harness import Server, make_diff, write_files
from mirror import Mirror, npm_pages
from traces import files_in

pytestmark = pytest.mark.usefixtures("sandbox")


def node_project(dependency, version, **more):
    manifest = {
        "name": "app",
        "license": "MIT",
        "scripts": {"test": "node --test"},
        "dependencies": {dependency: version},
    }
    return {
        "package.json": json.dumps(manifest),
        "app.js": f"require('{dependency}');\nexports.answer = 41;\n",
        "app.test.js": (
            "const { equal } = require('node:assert');\n"
            "require('node:test')('answer', () => equal(require('./app').answer, 42));\n"
        ),
        **more,
    }


def python_project(dependency, module):
    return {
        "pyproject.toml": (
            f'[project]\nname = "app"\nversion = "1"\ndependencies = ["{dependency}"]\n'
            '[tool.setuptools]\npy-modules = ["app"]\n'
        ),
        "app.py": f"import {module}\n\nanswer = 41\n",
        "test_app.py": "import app\n\n\ndef test_answer():\n    assert app.answer == 42\n",
    }


def go_project(module, version):
    return {
        "go.mod": f"module app\n\ngo 1.19\n\nrequire {module} {version}\n",
        "app.go": f'package app\n\nimport _ "{module}"\n\nvar Answer = 41\n',
        "app_test.go": (
            'package app\n\nimport "testing"\n\n'
            "func TestAnswer(t *testing.T) {\n\tif Answer != 42 {\n\t\tt.Fail()\n\t}\n}\n"
        ),
    }


def cargo_project(crate, version):
    return {
        "Cargo.toml": (
            '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
            f'[dependencies]\n{crate} = "={version}"\n'
        ),
        "src/lib.rs": f"pub use {crate};\npub const ANSWER: u8 = 41;\n",
        "tests/answer.rs": "#[test]\nfn answer() {\n    assert_eq!(app::ANSWER, 42);\n}\n",
    }


UUID_SUMS = (
    "github.com/google/uuid v1.6.0 h1:NIvaJDMOsjHA8n1jAhLSgzrAzy1Hgr+hNrb57e+94F0=\n"
    "github.com/google/uuid v1.6.0/go.mod h1:TIyPZe4MgqvfeYDBFedMoGGpEw/LqOeaOT+nhxU+yHo=\n"
)

# Each is fixed by making its 41 a 42.
PUBLIC_PROJECTS = {
    "npm": node_project("is-number", "7.0.0"),
    "pnpm": node_project("is-number", "7.0.0", **{"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}),
    "yarn": node_project("is-number", "7.0.0", **{"yarn.lock": "# yarn lockfile v1\n"}),
    "pip": python_project("tomli-w==1.2.0", "tomli_w"),
    "go": {**go_project("github.com/google/uuid", "v1.6.0"), "go.sum": UUID_SUMS},
    "cargo": cargo_project("itoa", "1.0.11"),
}

# A project, its install, and a command that succeeds only if the mirror's package is there.
INHOUSE_NODE = node_project("inhouse", "1.0.0")
MIRRORED = {
    "npm": (INHOUSE_NODE, "npm install", "node app.js"),
    "pnpm": (INHOUSE_NODE, "pnpm install", "node app.js"),
    "yarn": (INHOUSE_NODE, "yarn install", "node app.js"),
    "pip": ({"app.py": "import inhouse\n"}, "python3 -m pip install inhouse", "python3 app.py"),
    "go": (go_project("corp.test/inhouse", "v1.0.0"), "go mod tidy", "go list -deps"),
    "cargo": (cargo_project("inhouse", "1.0.0"), "cargo fetch", "cargo tree"),
}


@pytest.fixture
def mirror(tmp_path):
    with Mirror(tmp_path) as running:
        yield running


def use_mirror(mirror, folder, user=""):
    """The variables of an operator whose package managers use the mirror, and cache in `caches`."""
    url = mirror.url.replace("//", f"//{user}")
    write_files(
        folder,
        {
            "npmrc": f"registry={url}/npm/\ncafile={mirror.ca}\n",
            "pip.conf": f"[global]\nindex-url = {url}/pip\ncert = {mirror.ca}\n",
            "caches/cargo/config.toml": (
                "[source.crates-io]\nreplace-with = 'mirror'\n"
                f"[source.mirror]\nregistry = 'sparse+{url}/cargo/'\n"
                f"[http]\ncainfo = '{mirror.ca}'\n"
            ),
        },
    )
    ca_variables = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO")
    return {
        **dict.fromkeys(ca_variables, str(mirror.ca)),
        "npm_config_userconfig": f"{folder}/npmrc",
        "npm_config_registry": f"{url}/npm/",
        "npm_config_cache": f"{folder}/caches/npm",
        "YARN_REGISTRY": f"{url}/npm/",
        "YARN_CACHE_FOLDER": f"{folder}/caches/yarn",
        "PIP_CONFIG_FILE": f"{folder}/pip.conf",
        "PIP_INDEX_URL": f"{url}/pip",
        "PIP_CACHE_DIR": f"{folder}/caches/pip",
        "GOPROXY": f"{url}/go",
        "GOSUMDB": "off",
        "GOFLAGS": "-modcacherw",
        "GOMODCACHE": f"{folder}/caches/go",
        "CARGO_HOME": f"{folder}/caches/cargo",
    }


def run_commands(cli, folder, files, install, test, **variables):
    project = write_files(folder / "project", files)
    return cli.fix(project, "--install", install, "--test", test, "--build", "", **variables)


def install_of(run):
    return run["attempts"][0]["commands"][0]


def output_of_tests(run):
    return run["attempts"][1]["commands"][0]["stdout"]


def assert_all_passed(run):
    assert [attempt["status"] for attempt in run["attempts"]] == ["passed"] * 2, json.dumps(run)


def contents(folder):
    return {path: path.read_bytes() for path in files_in(folder)}


@pytest.mark.parametrize("manager", PUBLIC_PROJECTS)
def test_a_project_with_a_real_dependency_is_installed_and_fixed(cli, tmp_path, manager):
    files = PUBLIC_PROJECTS[manager]
    fix = {path: text.replace("= 41", "= 42") for path, text in files.items()}

    run = cli.fix(
        write_files(tmp_path / "project", files),
        *("--confirm", 0),
        patch=make_diff(files, fix),
        INSTALL_MACHINE_CACHES="false",
    )

    assert (run["verdict"], run["isolation"]) == ("fixed", "sandbox"), json.dumps(run)
    assert manager in [install_of(run)["command"], *install_of(run)["args"]]


@pytest.mark.parametrize("manager", MIRRORED)
def test_a_private_mirror_on_loopback_works_with_its_own_ca(cli, tmp_path, mirror, manager):
    run = run_commands(cli, tmp_path, *MIRRORED[manager], **use_mirror(mirror, tmp_path))

    assert_all_passed(run)
    assert len(mirror.downloads()) == 1


@pytest.mark.parametrize("manager", ["npm", "pip", "go", "cargo"])
def test_a_mirror_may_speak_plain_http(cli, tmp_path, manager):
    with Mirror(tmp_path, "http") as plain:
        run = run_commands(cli, tmp_path, *MIRRORED[manager], **use_mirror(plain, tmp_path))

    assert_all_passed(run)


@pytest.mark.parametrize("manager", ["npm", "yarn", "pip", "go", "cargo"])
def test_what_the_machine_has_is_not_downloaded_again(cli, tmp_path, mirror, manager):
    files, install, test = MIRRORED[manager]
    variables = use_mirror(mirror, tmp_path)
    by_hand = write_files(tmp_path / "by-hand", files)
    environment = {**os.environ, **variables, "PIP_TARGET": str(by_hand)}
    subprocess.run(install.split(), cwd=by_hand, env=environment, check=True)
    locks = {path.name: path.read_bytes() for path in by_hand.glob("*.lock")}

    run = run_commands(cli, tmp_path, files | locks, install, test, **variables)

    assert_all_passed(run)
    assert len(mirror.downloads()) == 1


def test_an_install_cannot_change_the_machines_caches(cli, tmp_path, mirror):
    variables = use_mirror(mirror, tmp_path)
    caches = ["npm/_cacache", "pip", "go/cache/download"]
    write_files(tmp_path / "caches", {f"{cache}/kept": "original\n" for cache in caches})
    before = contents(tmp_path / "caches")
    script = """
        modules=${GOPROXY%%,*}
        for cache in "$npm_config_cache/_cacache" "$PIP_CACHE_DIR" "${modules#file://}"; do
          cat "$cache/kept"
          echo changed > "$cache/kept"
          echo added > "$cache/added"
        done
        npm install
    """

    files = INHOUSE_NODE | {"install.sh": script}
    run = run_commands(cli, tmp_path, files, "sh install.sh", "node app.js", **variables)

    assert_all_passed(run)
    assert install_of(run)["stdout"].count("original") == len(caches)
    assert contents(tmp_path / "caches") == before


def test_a_dependencys_install_script_runs_for_a_repair_but_not_for_a_chat(cli, tmp_path, mirror):
    mirror.pages |= npm_pages(mirror.url, scripts={"install": "echo 'console.log(1)' > index.js"})
    variables = use_mirror(mirror, tmp_path)
    call = javascript("import 'inhouse'; console.log(2)", dependencies={"inhouse": "1.0.0"})

    run = run_commands(
        cli, tmp_path, INHOUSE_NODE, "npm install", "node -r inhouse -p 2", **variables
    )
    with Server(tmp_path / "chat", **PATIENT, **variables) as server:
        assert (output_of_tests(run), printed(server, call)) == ("1\n2\n", "2\n")


def test_a_snapshot_has_no_download_cache(cli, tmp_path, mirror):
    run = run_commands(
        cli, tmp_path, INHOUSE_NODE, "npm install", "find ..", **use_mirror(mirror, tmp_path)
    )

    listing = output_of_tests(run)
    assert "node_modules/inhouse" in listing
    assert "home/.npmrc" in listing
    assert "_cacache" not in listing


def test_the_operators_credentials_reach_neither_the_sandbox_nor_the_mirror(cli, tmp_path, mirror):
    secret = "made-up-password"
    variables = use_mirror(mirror, tmp_path, user=f"operator:{secret}@")
    with (tmp_path / "npmrc").open("a") as npmrc:
        npmrc.write(f"//{mirror.host}/npm/:_authToken={secret}\n")
    script = f"""
        npm install && python3 -m pip install inhouse || exit
        env
        find "$HOME" -type f -size -64k -exec cat {{}} +
        ! cat {tmp_path}/npmrc && ! cat {tmp_path}/pip.conf
    """

    files = INHOUSE_NODE | {"install.sh": script}
    run = run_commands(cli, tmp_path, files, "sh install.sh", "node app.js", **variables)

    assert_all_passed(run)
    assert f"index-url = {mirror.url}/pip" in install_of(run)["stdout"]
    assert secret not in json.dumps(run)
    assert {authorization for _, authorization in mirror.requests} == {None}


@pytest.mark.parametrize("allowed", ["", "mirror.test"], ids=["private", "not-listed"])
def test_a_host_that_the_rule_forbids_is_refused_and_named(cli, tmp_path, mirror, allowed):
    install = f"npm install --registry {mirror.url}/npm/"

    run = run_commands(cli, tmp_path, INHOUSE_NODE, install, "true", INSTALL_ALLOWED_HOSTS=allowed)

    assert run["attempts"][0]["status"] == "failed"
    assert install_of(run)["refusedHosts"] == [mirror.host]
    assert mirror.requests == []


def test_a_listed_host_is_reached(cli, tmp_path, mirror):
    install = f"npm install --registry {mirror.url}/npm/"
    variables = {"INSTALL_ALLOWED_HOSTS": mirror.host, "npm_config_cafile": str(mirror.ca)}

    run = run_commands(cli, tmp_path, INHOUSE_NODE, install, "node app.js", **variables)

    assert_all_passed(run)


def test_by_plain_spawn_pip_installs_into_the_workspace(cli, tmp_path, mirror):
    files, install, _ = MIRRORED["pip"]
    test = "python3 -c 'import inhouse; print(inhouse.__file__)'"
    variables = {**use_mirror(mirror, tmp_path), "LOCAL_ISOLATION": "none"}

    run = run_commands(cli, tmp_path, files, install, test, **variables)

    assert output_of_tests(run).startswith(str(cli.home))
