import csv
from xml.etree import ElementTree

from narsim.report import figures
from narsim.report.tables import Table

COLUMNS = [("System", "text"), ("Accuracy", "share"), ("95% interval", "interval")]
TABLE = Table(COLUMNS, [["=a|b_<i>", 0.625, [0.5, 0.75]], ["[x]\\&\n$", None, None]])


def test_markdown():
    assert TABLE.markdown().splitlines() == [
        r"| System       |   Accuracy |   95% interval |",
        r"|:-------------|-----------:|---------------:|",
        r"| =a\|b\_\<i\> |      62.5% |   50.0 to 75.0 |",
        r"| \[x\]\\\& \$ |          - |              - |",
    ]


def test_latex():
    lines = [" ".join(line.split()) for line in TABLE.latex().splitlines()]
    assert lines[0] == r"\begin{tabular}{lrr}"
    assert lines[4:6] == [
        r"=a\textbar{}b\_\ensuremath{<}i\ensuremath{>} & 62.5\% & 50.0 to 75.0 \\",
        r"{[}x]\textbackslash{}\& \$ & - & - \\",
    ]


def test_a_name_that_looks_like_a_number_stays_as_written():
    table = Table([("1e3", "text"), ("Triples", "count")], [["007", 1200], ["1.50", 3]])
    assert table.text().split() == ["1e3", "Triples", "007", "1,200", "1.50", "3"]


def test_csv_holds_numbers_and_no_formula():
    assert list(csv.reader(TABLE.csv().splitlines(keepends=True))) == [
        ["System", "Accuracy", "95% interval low", "95% interval high"],
        ["'=a|b_<i>", "0.625", "0.5", "0.75"],
        ["[x]\\&\n$", "", "", ""],
    ]


def test_a_name_stays_text_in_a_figure():
    name = r"$\bad$ </svg> 物語"
    figure = figures.bars({name: 1.0}, "Weight")
    assert name in ElementTree.fromstring(figure.inline()).itertext()
    assert figures.INK in figure.svg and figures.INK not in figure.inline()
    assert figure.pdf.startswith(b"%PDF")
