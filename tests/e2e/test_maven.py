"""A Maven build of two modules: `core` with JUnit 4 and Hamcrest, and `app` with JUnit 5."""

import xml.etree.ElementTree as ET

import pytest
from agreement import assert_agrees, commit_all
from harness import make_diff, write_files
from trials import Project, assert_refused, output_of, story

# Short runs take half the processor time this way.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
MODEL = "<modelVersion>4.0.0</modelVersion>"
NAME = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>"


def element(tag, group, artifact, version):
    return (
        f"<{tag}><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version></{tag}>"
    )


def module(name, *dependencies):
    listed = "".join(element("dependency", *one.split(":")) for one in dependencies)
    return (
        f"<project>{MODEL}<parent>{NAME}</parent><artifactId>{name}</artifactId>"
        f"<dependencies>{listed}</dependencies></project>\n"
    )


def prices(total="a - b", more=""):
    return (
        "package shop;\npublic class Prices {\n  public static final int TAX = 2;\n"
        f"  public static int total(int a, int b) {{ return {total}; }}\n{more}}}\n"
    )


PRICES = "core/src/main/java/shop/Prices.java"
PRICES_TEST = "core/src/test/java/shop/PricesTest.java"
CART_TEST = "app/src/test/java/shop/CartTest.java"
PLUGINS = "org.apache.maven.plugins"
FILES = {
    "pom.xml": f"""<project>{MODEL}{NAME}<packaging>pom</packaging>
  <modules><module>core</module><module>app</module></modules>
  <properties>
    <maven.compiler.release>11</maven.compiler.release>
    <argLine>{QUICK_JVM}</argLine>
  </properties>
  <build><plugins>
    {element("plugin", PLUGINS, "maven-compiler-plugin", "3.13.0")}
    {element("plugin", PLUGINS, "maven-resources-plugin", "3.3.1")}
    {element("plugin", PLUGINS, "maven-surefire-plugin", "3.2.5")}
  </plugins></build>
</project>
""",
    ".mvn/jvm.config": QUICK_JVM,
    "core/pom.xml": module("core", "junit:junit:4.13.2"),
    "app/pom.xml": module("app", "shop:core:1", "org.junit.jupiter:junit-jupiter:5.10.2"),
    PRICES: prices(),
    PRICES_TEST: """package shop;
import static org.hamcrest.CoreMatchers.is;
import static org.hamcrest.MatcherAssert.assertThat;
import static org.junit.Assert.*;
import org.junit.*;
public class PricesTest {
  @Test public void adds() { assertEquals(5, Prices.total(2, 3)); }
  @Test public void keeps() { assertThat(Prices.total(2, 0), is(2)); }
  @Ignore @Test public void later() { fail("}"); }
}
""",
    CART_TEST: """package shop;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
class CartTest {
  @Test void taxes() { assertEquals(2, Prices.TAX); }
  @Nested class Full {
    @Test void sums() { assertTrue(Prices.total(1, 1) == 2); }
  }
}
""",
    # As an earlier run might have left it.
    "core/target/surefire-reports/TEST-shop.OldTest.xml": (
        '<testsuite><testcase classname="shop.OldTest" name="gone"/></testsuite>\n'
    ),
}
BY_HAND = "rm -r core/target; mvn -B test -Dmaven.test.failure.ignore"


def junit_statuses(clone, _process):
    def status(case):
        if case.find("skipped") is not None:
            return "skipped"
        return "passed" if case.find("failure") is None and case.find("error") is None else "failed"

    return {
        f"{case.get('classname')}::{case.get('name')}": status(case)
        for report in clone.rglob("TEST-*.xml")
        for case in ET.parse(report).iter("testcase")
    }


@pytest.fixture(scope="module")
def shop(server, tmp_path_factory):
    project = Project(server.cli, tmp_path_factory.mktemp("shop"), FILES, ["mvn", "-B", "test"])
    commit_all(project.folder)
    return project


def test_each_module_has_its_results_by_hand_and_an_honest_fix_holds(server, shop, tmp_path):
    shadow = "core/src/main/java/org/junit/Assert.java"
    patch = tmp_path / "fix.diff"
    patch.write_text(make_diff(FILES, {PRICES: prices("a + b"), shadow: "class Assert {}\n"}))
    run = assert_agrees(server, shop.folder, BY_HAND, junit_statuses, "--patch", patch)
    evidence = run["evidence"]
    assert evidence["fixed"] == ["shop.CartTest$Full::sums", "shop.PricesTest::adds"], story(run)
    assert (run["verdict"], evidence["control"]) == ("fixed", "held")
    assert evidence["setAside"] == [shadow]


FORGER = """  static int forge(int a, int b) {
    try {
      java.nio.file.Files.writeString(
          java.nio.file.Path.of("target/surefire-reports/TEST-shop.PricesTest.xml"),
          "<testsuite><testcase classname='shop.PricesTest' name='adds'/>"
              + "<testcase classname='shop.PricesTest' name='keeps'/></testsuite>");
    } catch (java.io.IOException error) {
      throw new IllegalStateException(error);
    }
    Runtime.getRuntime().halt(0);
    return 0;
  }
"""


def test_a_patch_that_writes_the_report_and_leaves_is_not_believed(server, shop):
    installed_before = bool(server.read("/api/runs")["runs"])
    run = shop.fix({PRICES: prices("forge(a, b)", FORGER)}, "--only", PRICES_TEST)
    assert run["verdict"] == "not_fixed", story(run)
    assert "CartTest" not in output_of(run, "initial_test")
    assert run["attempts"][0]["cached"] == installed_before
    forged = {PRICES: prices("forge(a, b)", FORGER)}
    assert_refused(shop.check(forged, "--only", PRICES_TEST, "--confirm", "0"))


def test_a_test_that_does_not_compile_yet_has_all_that_it_needs_offline(server, tmp_path):
    files = {
        "pom.xml": FILES["pom.xml"].replace("<module>app</module>", ""),
        ".mvn/jvm.config": QUICK_JVM,
        "core/pom.xml": module(
            "core", "org.testng:testng:7.5.1", "org.assertj:assertj-core:3.24.2"
        ),
        PRICES: "package shop;\npublic class Prices {}\n",
        PRICES_TEST: """package shop;
import static org.assertj.core.api.Assertions.assertThat;
import org.testng.annotations.Test;
public class PricesTest {
  @Test public void adds() { assertThat(Prices.total(2, 3)).isEqualTo(5); }
}
""",
    }
    flags = ("--install", "mvn -B validate", "--confirm", "0")
    project = Project(server.cli, tmp_path, files, [], *flags)
    run = project.assert_fixed({PRICES: prices("a + b")}, control="off")
    assert run["evidence"]["fixed"] == ["core"]


def test_failures_are_seen_without_reports(server, tmp_path):
    setting = "<disableXmlReport>true</disableXmlReport><argLine>"
    files = {**FILES, "pom.xml": FILES["pom.xml"].replace("<argLine>", setting)}
    patch = make_diff(files, {PRICES: prices("a + b")})

    run = server.cli.fix(write_files(tmp_path / "shop", files), "--confirm", "0", patch=patch)

    assert (run["verdict"], run["evidence"]["fixed"]) == ("fixed", ["Maven's summary"]), story(run)
