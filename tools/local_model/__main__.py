"""Repairs a tiny project through both model APIs of a real llama-server, and shows what happened.

It passes if each API carried a conversation, whatever the verdict: a model this small proves the
protocol, not a repair rate.
"""

import argparse
import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from tests.e2e.harness import ROOT, SUM_PROJECT, Cli, free_port, write_files
from tools.local_model.convert import convert

FOLDER = ROOT / "build" / "tools" / "local-model"
LOG = FOLDER / "llama-server.log"
CONTEXT_TOKENS = "4096"


def is_ready(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), direct.open(f"{url}/health", timeout=10):
        return True
    return False


@contextlib.contextmanager
def llama_server(weights: Path, key: str, threads: int) -> Iterator[str]:
    port = free_port()
    command = ["llama-server", "--model", str(weights), "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", CONTEXT_TOKENS, "--parallel", "1", "--threads", str(threads)]
    command += ["--temp", "0", "--jinja", "--chat-template-file"]
    command.append(str(Path(__file__).with_name("chat_template.jinja")))
    env = {**os.environ, "LLAMA_API_KEY": key}
    with LOG.open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"llama-server stopped; see {LOG}")
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


def repair(provider: str, url: str, key: str, model: str) -> bool:
    """True if the model replied and the API never failed."""
    with tempfile.TemporaryDirectory() as scratch:
        cli = Cli(
            Path(scratch, "home"),
            MODEL_PROVIDER=provider,
            MODEL_BASE_URL=url,
            MODEL_API_KEY=key,
            MODEL=model,
            MODEL_CONTEXT_TOKENS=CONTEXT_TOKENS,
            MODEL_REPLY_TOKENS="200",
            MODEL_MAX_TURNS="4",
        )
        run = cli.fix(write_files(Path(scratch, "project"), SUM_PROJECT), "--engine", "model")
        print(cli.run("show", run["id"], "--transcript").stdout)
    print(f"== {provider}: {run['verdict']}. {run['message']}\n== {run['usage']}", flush=True)
    return bool(run["verdict"] != "infra_error" and run["usage"]["outputTokens"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev local-model", description=__doc__)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="1.7B")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args()
    model = f"SmolLM2-{args.size}-Instruct"
    weights = FOLDER / f"{model}.gguf"
    if not weights.exists():
        convert(f"HuggingFaceTB/{model}", weights)
    key = secrets.token_hex()
    with llama_server(weights, key, args.threads) as url:
        spoke = [repair(provider, url, key, model) for provider in ("anthropic", "openai")]
    sys.exit(0 if all(spoke) else 1)


main()
