"""Names and titles that are long, alike, or in another script."""

import html
import re
import subprocess
from functools import partial

import docx
import pytest
from matplotlib.text import Text

from filedrawer import plotting
from filedrawer.api import read_studies
from filedrawer.cli import main
from filedrawer.figures.network import diagram
from tests import making, reference


def test_a_title_of_any_length_is_kept_whole(tmp_path):
    title = " ".join(["A very long title"] * 20)
    studies = str(reference.EXAMPLE / "ovarian_simulated.csv")
    assert main(["fit", studies, *reference.OVARIAN, "--model=standard", "--title", title, "--out", str(tmp_path)]) == 0
    assert docx.Document(str(tmp_path / "report.docx")).paragraphs[0].text == title


def network(tmp_path, a, b):
    (tmp_path / "s.csv").write_text(making.STUDIES.replace(",A,", f",{a},").replace(",B,", f",{b},"), encoding="utf-8")
    return read_studies(tmp_path / "s.csv", measure="HR", better="lower", reference="Placebo")


def test_names_that_differ_only_in_the_middle_differ_in_a_figure(tmp_path):
    names = [
        f"Cognitive behavioural therapy with sertraline {dose} mg daily for twelve weeks in all" for dose in (50, 75)
    ]
    figure = plotting.compose(partial(diagram, network(tmp_path, *names)))
    labels = [text.get_text() for text in figure.findobj(Text) if "Cognitive" in text.get_text()]
    assert ["50" in label for label in labels] == [True, False] and "75" in labels[1]


def test_chinese_names_are_drawn_with_any_installed_font_that_has_them(tmp_path):
    if not subprocess.run([reference.program("fc-list"), ":lang=zh"], capture_output=True).stdout:
        pytest.skip("needs a Chinese font")
    first, second = (
        plotting.render(partial(diagram, network(tmp_path, name, "B")), "png") for name in ("阿司匹林", "阿莫西林")
    )
    assert first != second, "boxes would look the same"


def test_the_repeat_command_has_only_quotes_that_cmd_exe_reads_too(tmp_path):
    studies = str(reference.EXAMPLE / "ovarian_simulated.csv")
    main(["fit", studies, *reference.OVARIAN, "--model=standard", "--focus", "<1 cm", "--out", str(tmp_path)])
    command = html.unescape(re.search("<code>(filedrawer fit .*?)</code>", (tmp_path / "report.html").read_text())[1])
    assert '"0 cm"' in command and '"<1 cm"' in command and "'" not in command
