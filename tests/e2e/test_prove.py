"""TAP as Perl's `prove -v` shows it."""

from trials import Project

FILES = {
    "lib/Calc.pm": "package Calc;\nsub add { $_[0] - $_[1] }\n1;\n",
    "t/add.t": "use Test::More tests => 1;\nuse Calc;\nis(Calc::add(2, 3), 5, 'adds');\n",
    "t/bare.t": 'print "1..1\\nok\\n";\n',
}


def test_the_ok_after_each_file_is_no_test(cli, tmp_path):
    project = Project(cli, tmp_path / "calc", FILES, [], "--test", "prove -lv")
    fixed = {"lib/Calc.pm": FILES["lib/Calc.pm"].replace("-", "+")}
    run = project.assert_fixed(fixed, control="unavailable")
    assert run["evidence"]["fixed"] == ["adds"]
    assert run["attempts"][-1]["tests"]["passed"] == 2
