import csv
from xml.etree import ElementTree

from narsim.evaluation import figures
from narsim.evaluation.tables import Table

COLUMNS = [("System", "text"), ("Accuracy", "share"), ("95% interval", "interval")]
TABLE = Table(COLUMNS, [["=a|b_<i>", 0.625, [0.5, 0.75]], ["[x]\\&\n$", None, None]])


def test_markdown():
    assert TABLE.markdown().splitlines() == [
        r"| System       | Accuracy | 95% interval |",
        r"| :---         |     ---: |         ---: |",
        r"| =a\|b\_\<i\> |    62.5% | 50.0 to 75.0 |",
        r"| \[x\]\\\& \$ |        - |            - |",
    ]


def test_latex():
    lines = [" ".join(line.split()) for line in TABLE.latex().splitlines()]
    assert lines[0] == r"\begin{tabular}{lrr}"
    assert lines[4:6] == [
        r"=a\textbar{}b\_\textless{}i\textgreater{} & 62.5\% & 50.0 to 75.0 \\",
        r"{[}x]\textbackslash{}\& \$ & - & - \\",
    ]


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
