"""A Gradle build whose wrapper names a version that is fetched. Its projects have a failing test,
a test that does not compile, and a toolchain that is too old for any machine to have."""

from agreement import by_hand, by_us, commit_all
from harness import make_diff, write_files
from test_maven import QUICK_JVM, junit_statuses
from trials import story

SUM = "sums/src/main/java/Sum.java"
TWICE = "twice/src/main/java/Twice.java"
STALE = "sums/build/test-results/test/TEST-OldTest.xml"
REPORT = '<testsuite><testcase classname="OldTest" name="gone"/></testsuite>\n'


def junit_test(name, call):
    return (
        f"import org.junit.*;\npublic class {name}Test {{\n"
        f"  @Test public void works() {{ Assert.assertEquals(4, {name}.{call}); }}\n"
        "  @Ignore @Test public void later() {}\n}\n"
    )


FILES = {
    "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=dist/gradle-8.10.2-bin.zip\n",
    "gradle.properties": f"org.gradle.jvmargs={QUICK_JVM}\norg.gradle.caching=true\n",
    "settings.gradle": "include 'twice', 'sums'\n",
    "build.gradle": """subprojects {
  apply plugin: 'java'
  repositories { mavenCentral() }
  dependencies { testImplementation 'junit:junit:4.13.2' }
}
def old = 9
project(':twice').java.toolchain.languageVersion = JavaLanguageVersion.of(old)
""",
    SUM: "class Sum { static int of(int a, int b) { return a - b; } }\n",
    "sums/src/test/java/SumTest.java": junit_test("Sum", "of(1, 3)"),
    TWICE: "class Twice {}\n",
    "twice/src/test/java/TwiceTest.java": junit_test("Twice", "of(2)"),
}


def test_the_results_are_those_by_hand_and_a_patch_brings_no_report(server, tmp_path):
    folder = commit_all(write_files(tmp_path / "shop", FILES))
    changes = {
        SUM: FILES[SUM].replace("-", "+"),
        TWICE: "class Twice { static int of(int a) { return 2 * a; } }\n",
        STALE: REPORT,
    }
    patch = tmp_path / "fix.diff"
    patch.write_text(make_diff(FILES, changes))
    code, statuses, run = by_us(server, folder, "--patch", patch, "--confirm", "0")
    assert (run["verdict"], run["evidence"]["setAside"]) == ("fixed", [STALE]), story(run)
    assert run["evidence"]["fixed"] == ["SumTest::works", ":twice:compileTestJava"]

    # With the Gradle that the run fetched, unless the machine had it.
    gradle = next(server.cli.home.glob("**/gradle-8.*/bin/gradle"), "gradle")
    script = f"{gradle} --no-daemon --no-build-cache :sums:test"
    del statuses[":twice:compileTestJava"]
    assert by_hand(folder, script, junit_statuses) == (code, statuses)
