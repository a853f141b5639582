"""The manual's commands and examples run, and the command keeps its promises."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from benchmarks.site import Site
from filedrawer.cli import main
from tests import reference

PAGES = [reference.ROOT / "README.md", *sorted((reference.ROOT / "docs").glob("*.md"))]
STUDIES = str(reference.EXAMPLE / "ovarian_simulated.csv")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("filedrawer ")]


def run_as_a_users_script(python, code, folder):
    """Users' files may have the same names as the site's apps."""
    (folder / "analysis.py").write_text(f"{code}\nimport sys; assert 'django' not in sys.modules")
    (folder / "priors.py").write_text("raise RuntimeError")
    done = subprocess.run([python, "analysis.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout, done.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_commands_and_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(reference.EXAMPLE, tmp_path / "filedrawer" / "example")
    monkeypatch.chdir(tmp_path)
    for text in blocks(page, "json"):
        (tmp_path / ("scenarios.json" if isinstance(json.loads(text), list) else "priors.json")).write_text(text)
    for text in blocks(page, "csv"):
        (tmp_path / "known-missing.csv").write_text(text)
    with Site(tmp_path / "home") as site:
        for words in commands(page):
            if words[0] in ("fit", "export", "priors"):
                assert main(words) == 0
            elif words[0] in ("serve", "worker"):
                assert site.start(*words).processes[-1].poll() is None
            else:
                assert site.run(*words)
    for code in blocks(page, "python"):
        run_as_a_users_script(sys.executable, code, tmp_path)


def test_links_between_pages_lead_somewhere():
    links = [(page, target) for page in PAGES for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 10
    assert [target for page, target in links if not (page.parent / target).exists()] == []


def test_the_answer_needs_no_compiling(tmp_path):
    priors = str(reference.EXAMPLE / "ovarian.priors.json")
    arguments = ["fit", STUDIES, *reference.OVARIAN, f"--priors={priors}", "--model=combined", f"--out={tmp_path}"]
    code = f"import sys; from filedrawer.cli import main; main({arguments}); print('pytensor' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "Allowing for unpublished studies" in printed and printed.endswith("False\n")


def test_an_exact_fit_loads_no_pymc_django_or_matplotlib():
    arguments = ["fit", STUDIES, *reference.OVARIAN, "--model=standard", "--json"]
    code = (
        f"import sys; from filedrawer.cli import main; main({arguments}); "
        f"print({{'pymc', 'django', 'matplotlib'}} & set(sys.modules))"
    )
    results, loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert loaded == "set()"
    (entry,) = json.loads(results)["results"]
    keys = "model scenario effects tau parameters p_best sucra ess rhat divergences compile_seconds seconds"
    assert set(entry) >= set(keys.split())
    assert list(entry["tau"]) == ["mean", "sd", "median", "lower", "upper"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--model", "copas"], "needs priors with chances of publication"),
        (["--model", "copass"], "no model called copass"),
        (["--priors", "absent.json"], "Cannot read absent.json"),
        (["--priors", STUDIES], "priors file is not valid"),
        (["--scenarios", STUDIES], "scenarios file is not valid"),
        (["--focus", "9 cm"], "No study has the treatment 9 cm"),
        (["--focus", "0 cm"], "The comparison of interest is one treatment against"),
        (["--known-missing", STUDIES], "has no column 'n'"),
        (["--seed", "-1"], "seed is a whole number"),
        (["--column", "colour", "se"], "cannot hold 'colour'"),
    ],
)
def test_bad_input_exits_with_a_message(capsys, more, message):
    assert main(["fit", STUDIES, *reference.OVARIAN, *more]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.out == ""
