import os
import shutil

import pytest
from browsing import DESKTOP, PATIENCE_MS
from harness import SUM_PROJECT, Cli, Server, wait_for, write_files
from playwright.sync_api import sync_playwright

from tests.fakes.tensorlake.server import TensorlakeServer

# No test reaches the real service by way of a developer's own settings.
for name in [name for name in os.environ if name.startswith(("TENSORLAKE_", "RUNNER_DEFAULT"))]:
    del os.environ[name]

# Nearly all of their time goes to other makers' programs.
TOOLCHAIN_MODULES = {
    "test_agreement_go",
    "test_agreement_rust",
    "test_cmake",
    "test_gradle",
    "test_maven",
    "test_node_agreement",
    "test_node_projects",
    "test_package_managers",
    "test_python_agreement",
    "test_python_installs",
}


def pytest_itemcollected(item):
    if item.path.stem in TOOLCHAIN_MODULES:
        item.add_marker("toolchains")


@pytest.fixture(scope="session", autouse=True)
def has_sandbox(tmp_path_factory):
    """Where the kernel forbids a sandbox, the tests that do not need one run by plain spawn."""
    empty = write_files(tmp_path_factory.mktemp("probe"), {"file": ""})
    probe = Cli(tmp_path_factory.mktemp("home")).run("fix", empty, "--test", "true")
    if probe.returncode != 0:
        assert os.environ.get("CI") != "true", probe.stderr
        os.environ["LOCAL_ISOLATION"] = "none"
    return probe.returncode == 0 and os.environ.get("LOCAL_ISOLATION") != "none"


@pytest.fixture
def sandbox(has_sandbox):
    """For the tests that are about the sandbox."""
    if not has_sandbox:
        pytest.skip("this machine gives no sandbox; `fixrunner doctor` says why")


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path / "home")


@pytest.fixture
def service(sandbox, tmp_path):
    """The stand-in. The test fails if it leaves a sandbox there."""
    with TensorlakeServer(tmp_path / "service") as running:
        yield running
        wait_for(lambda: not running.billed, "the last sandbox to be terminated", seconds=30)


@pytest.fixture
def remote(service, tmp_path):
    """`fixrunner`, with the stand-in as its default runner."""
    return Cli(tmp_path / "remote-home", RUNNER_DEFAULT="tensorlake", **service.settings)


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path / "project", SUM_PROJECT)


@pytest.fixture(scope="module")
def server(tmp_path_factory, has_sandbox):
    """Shared by a module's tests. It takes local paths."""
    with Server(tmp_path_factory.mktemp("home"), ALLOW_CUSTOM_REPO_PATHS="true") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "the browser tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])


@pytest.fixture
def page(browser):
    """The test fails if a script throws, or the Content-Security-Policy has to stop anything."""
    faults = []
    with browser.new_context(viewport=DESKTOP) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.expose_function("reportFault", lambda fault: faults.append(fault))
        context.add_init_script(
            "addEventListener('securitypolicyviolation', (e) => reportFault(e.violatedDirective))"
        )
        context.on("weberror", lambda event: faults.append(event.error))
        yield context.new_page()
    assert faults == []
