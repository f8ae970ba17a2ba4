"""Python's libraries with native code, and the wheels that an operator adds."""

import base64
import hashlib
import zipfile

import pytest
from chatting import HELLO, PATIENT, Chat, interpret, printed, python
from harness import Server

MSGSPEC = (
    "msgspec==0.23.0 --hash=sha256:1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With one worker, so that each program follows the last."""
    settings = {"INTERPRETER_WORKERS": "1", "INTERPRETER_MEMORY_MB": "64"}
    with Server(tmp_path_factory.mktemp("home"), **PATIENT, **settings) as running:
        yield running


def with_numpy(code, **more):
    return python(f"import numpy as np\n{code}", **more)


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("print(np.polyfit([0, 1, 2], [1, 3, 5], 1).round(9))", "[2. 1.]"),
        ("print(np.linalg.solve([[2, 0], [0, 4]], [1, 1]))", "[0.5  0.25]"),
        ("print(np.fft.rfft([1, 0, -1, 0]).real)", "[0. 2. 0.]"),
        ("print(np.random.default_rng(0).random())", "0.6369616873214543"),
        ("np.random.seed(0); print(np.random.rand())", "0.5488135039273248"),
        ("print(np.genfromtxt(['a,b', '1,'], delimiter=',', names=True))", "(1.0, nan)"),
        ("np.save('a', np.arange(3)); print(np.load('a.npy'))", "[0 1 2]"),
        ("print(np.ones(3_000_000).sum(), np.arange(1).dtype)", "3000000.0 int32"),
    ],
)
def test_numpy(server, code, output):
    assert printed(server, with_numpy(code)) == output + "\n"


@pytest.mark.parametrize(
    ("code", "error"),
    [
        # Its flag is set in one Wasm module, and read in another.
        ("np.linalg.inv(np.zeros((2, 2)))", "LinAlgError: Singular matrix"),
        ("np.ones(2) + np.ones(3)", "ValueError: operands could not be broadcast"),
        ("np.loadtxt(['a'])", "ValueError: could not convert string 'a'"),
        ("np.ones(10**8)", "memory limit: the program needed more than 64 MB"),
    ],
)
def test_an_error_in_native_code_is_reported(server, code, error):
    assert interpret(server, with_numpy(code))["error"].startswith(error)


def test_an_exception_of_cpp_can_be_caught(server):
    code = "try: np.fft.fft(np.ones(500_009))\nexcept MemoryError: print(np.fft.fft([1]))"
    assert printed(server, with_numpy(code)) == "[1.+0.j]\n"


@pytest.mark.parametrize(
    "code",
    [
        "import importlib; np = importlib.import_module('numpy')",
        "def load():\n  import numpy\n  return numpy\nnp = load()",
        "exec('import num' + 'py as np')",
    ],
)
def test_numpy_is_imported_in_any_way_and_is_then_gone(server, code):
    assert printed(server, python(f"{code}\nprint(np.linalg.det(np.eye(2)))")) == "1.0\n"
    assert printed(server, python("import sys; print('num' + 'py' in sys.modules)")) == "False\n"


def test_numpy_keeps_no_state(server):
    """In Python's objects, in C's data, on the heap, or in a module linked by the program."""
    litter = """
import sys
name = "numpy.linalg.lapack_lite"
seen = [np.pi > 3, np.geterr()["over"], np._core.multiarray._get_madvise_hugepage()]
seen += [name in sys.modules, b"left" * 9 in np.empty(10**6, "u1").tobytes()]
print(*seen, np.random.rand(), np.random.default_rng().random())
left = np.frombuffer(b"left" * 10**6, "u1").copy()
np.pi = 0
np._core.multiarray._set_madvise_hugepage(True)
np.seterr(over="raise")
np.random.seed(1)
"""
    calls = [with_numpy(litter + ("__import__(name)" if n % 10 == 0 else "")) for n in range(30)]
    outputs = [printed(server, call).rsplit(" ", 2) for call in calls]
    assert {seen for seen, *_ in outputs} == {"True warn False False False"}
    assert len({number for _, *drawn in outputs for number in drawn}) == 60


@pytest.mark.parametrize(
    ("code", "output"),
    [
        (
            "from pydantic import BaseModel, ValidationError\n"
            "class A(BaseModel):\n  a: int\n"
            "try: A.model_validate_json('{\"a\": []}')\n"
            "except ValidationError as error: print(error.errors()[0]['type'])",
            "int_type",
        ),
        (
            "from pydantic import BaseModel, validator\n"
            "class A(BaseModel):\n  a: int\n  @validator('a')\n  def f(cls, a): return a + 1\n"
            "print(A.parse_obj({'a': '1'}).dict())",
            "{'a': 2}",
        ),
        (
            "from pydantic.v1 import BaseModel\n"
            "class A(BaseModel):\n  a: str\n  b: int | None\nprint(A(a=1).json())",
            '{"a": "1", "b": null}',
        ),
    ],
)
def test_pydantic(server, code, output):
    assert printed(server, python(code)) == output + "\n"


@pytest.mark.parametrize("name", ["regex", "tiktoken", "pandas", "matplotlib.pyplot"])
def test_a_missing_library_is_named_with_those_that_are_there(server, name):
    error = interpret(server, python(f"import {name}"))["error"]
    assert error.startswith(f"ModuleNotFoundError: No module named '{name.split('.')[0]}'. ")
    assert "numpy, pydantic" in error


def test_a_module_that_a_program_has_is_not_linked(server):
    files = [{"name": "own.so", "base64": base64.b64encode(b"\0asm\1\0\0\0").decode()}]
    error = interpret(server, python("import own", files=files))["error"]
    assert "only the WebAssembly modules of installed wheels" in error


def make_wheel(folder, name, files, tag="py3-none-any"):
    """Gives its line of a requirements file. No registry has such a version."""
    info = f"{name}-1+a.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1+a\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    folder.mkdir(exist_ok=True)
    wheel = folder / f"{name}-1+a-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}==1+a --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}"


def test_the_operators_wheels_are_installed_once_and_offered(tmp_path):
    wheels = tmp_path / "wheels"
    greeting = "import pathlib\ntext = (pathlib.Path(__file__).parent / 'a.txt').read_text()"
    lines = [
        "# As Windows saves it.",
        MSGSPEC,
        make_wheel(wheels, "greeting", {"greeting/__init__.py": greeting, "greeting/a.txt": "hi"}),
        make_wheel(wheels, "dice", {"dice.py": "import numpy\nown = numpy.random.default_rng()"}),
        make_wheel(wheels, "tabulate", {"tabulate.py": "replaced = True"}),
    ]
    requirements = tmp_path / "wheels.txt"
    requirements.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    settings = {
        "INTERPRETER_REQUIREMENTS": str(requirements),
        "INTERPRETER_WORKERS": "1",
        "PIP_FIND_LINKS": str(wheels),
    }
    use = python(
        "import greeting, msgspec, numpy, tabulate\n"
        "print(greeting.text, msgspec.json.decode('[1]'), numpy.ones(1), tabulate.replaced)"
    )
    with Chat(tmp_path / "home", "anthropic", **settings) as chat:
        chat.script("Hello.")
        assert chat.ask()[-1]["t"] == "done"
        told = str(chat.model.requests[0])
        assert all(name in told for name in ["greeting 1+a", "msgspec 0.23.0", "tabulate 1+a"])
        assert printed(chat.server, use) == "hi [1] [1.] True\n"
        assert "greeting" in interpret(chat.server, python("import pandas"))["error"]
        throw = python("import dice; print(dice.own.random())")
        assert printed(chat.server, throw) != printed(chat.server, throw)

    snapshots = tmp_path / "home" / "workspaces" / "snapshots"
    [installed] = snapshots.iterdir()
    with Server(tmp_path / "home", **PATIENT, **settings) as server:
        assert printed(server, use) == "hi [1] [1.] True\n"
        assert list(snapshots.iterdir()) == [installed]


def test_a_wrong_requirement_is_named(tmp_path):
    wheels = tmp_path / "wheels"
    pure = make_wheel(wheels, "pure", {"pure.py": ""})
    foreign = make_wheel(wheels, "foreign", {"foreign.py": ""}, "cp314-cp314-linux_x86_64")
    needy = make_wheel(wheels, "needy", {"needy.py": "import pure"})
    requirements = tmp_path / "wheels.txt"
    settings = {"PIP_FIND_LINKS": str(wheels), "PIP_NO_INDEX": "1"}
    with Server(
        tmp_path / "home", INTERPRETER_REQUIREMENTS=str(requirements), **PATIENT, **settings
    ) as server:
        assert "wheels.txt: No such file" in interpret(server, HELLO["python"])["error"]
        for line, cause in [
            ("pure==1+a", "must have a hash, but none were provided for: pure"),
            (pure[:-8] + "0" * 8, "Hash mismatch for `pure==1+a`"),
            (foreign, "must be pure Python, or built for pyemscripten_2026_0_wasm32"),
            (needy, "needy 1+a cannot be imported: ModuleNotFoundError: No module named 'pure'"),
        ]:
            requirements.write_text(line)
            error = interpret(server, HELLO["python"])["error"]
            assert error.startswith("sandbox error: cannot install the wheels of INTERPRETER_REQ")
            assert cause in error
        assert printed(server, HELLO["javascript"]) == "hi\n"
