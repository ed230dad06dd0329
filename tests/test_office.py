"""Charts in Office files, as other libraries write them."""

import io
import zipfile
from datetime import date
from xml.etree.ElementTree import fromstring

import docx
import openpyxl
import pytest
import xlsxwriter
from click.testing import CliRunner
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import LineChart, Reference
from openpyxl.workbook.defined_name import DefinedName
from pptx import Presentation
from pptx.chart.data import BubbleChartData, CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt

from documents import FRUIT, photo, workbook
from simplot import InputError, Simplot, Table
from simplot.cli.main import main
from simplot.documents.office.cells import Book
from simplot.documents.office.charts import table_of
from simplot.documents.office.finding import office_pages

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture(scope="module")
def reader():
    """It has no model, and must need none."""
    with Simplot("no/such-model", offline=True) as client:
        yield client


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def slides(*charts):
    deck = Presentation()
    for kind, data in charts:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = f"Slide {len(deck.slides)}"
        slide.shapes.add_chart(kind, Pt(72), Pt(100), Pt(400), Pt(300), data)
    return deck


def categories(labels, number_format="General", **series):
    data = CategoryChartData(number_format)
    data.categories = labels
    for name, values in series.items():
        data.add_series(name, values)
    return data


def tables_in(data):
    return [found for page in office_pages(data, None) for found in page]


def test_a_slides_chart_is_read_exactly(reader):
    data = categories(["007", "<b>R&D</b>"], North=[1234567.891, None], South=[-0.1, 3])
    deck = slides((XL_CHART_TYPE.PIE, categories(["a"], A=[1])), (XL_CHART_TYPE.BAR_STACKED, data))
    order = deck.slides._sldIdLst
    order.insert(0, order[1])
    table, pie = reader.extract_many(saved(deck))
    assert table == Table(
        ["Label", "North", "South"],
        [["007", 1234567.891, -0.1], ["<b>R&D</b>", None, 3]],
        kind="bar",
        confidence=1,
        verified=True,
        page=1,
        box=(72, 100, 472, 400),
        caption="Slide 2",
    )
    assert (pie.kind, pie.page) == ("pie", 2)


def test_shares_and_dates_are_as_the_chart_shows_them():
    shares = categories([date(2024, 2, 29), date(2024, 3, 1)], "0.0%", Share=[0.07, 0.265])
    signed = categories([2019, 2020], '0"%"', Share=[7, 26.5])
    first, second = tables_in(saved(slides(*((XL_CHART_TYPE.LINE, d) for d in (shares, signed)))))
    assert (first.rows, first.unit) == ([["2024-02-29", 7], ["2024-03-01", 26.5]], "%")
    assert (second.rows, second.unit) == ([["2019", 7], ["2020", 26.5]], "%")


def test_grouped_labels_name_their_groups():
    data = CategoryChartData()
    for year in "2023", "2024":
        group = data.add_category(year)
        for half in "H1", "H2":
            group.add_sub_category(half)
    data.add_series("Sales", [1, 2, 3, 4])
    (table,) = tables_in(saved(slides((XL_CHART_TYPE.COLUMN_CLUSTERED, data))))
    assert table.rows == [["2023 H1", 1], ["2023 H2", 2], ["2024 H1", 3], ["2024 H2", 4]]


def test_points_keep_their_own_x():
    points, bubbles = XyChartData(), BubbleChartData()
    for name, pairs in ("A", [(1, 2), (1, 3)]), ("B", [(1, 5), (2.5, 6)]):
        series = points.add_series(name)
        for pair in pairs:
            series.add_data_point(*pair)
    bubbles.add_series("C").add_data_point(1, 2, 30)
    deck = slides((XL_CHART_TYPE.XY_SCATTER, points), (XL_CHART_TYPE.BUBBLE, bubbles))
    scatter, bubble = tables_in(saved(deck))
    assert scatter.rows == [[1, 2, 5], [1, 3, None], [2.5, None, 6]]
    assert (bubble.columns, bubble.rows) == (["x", "C", "C size"], [[1, 2, 30]])


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.integers(-(10**12), 10**12))))
def test_each_value_stays_in_its_row(rows):
    labels, values = zip(*(rows := [("first", 1), *rows]), strict=True)
    (table,) = tables_in(saved(slides((XL_CHART_TYPE.AREA, categories(labels, A=values)))))
    assert table.rows == list(map(list, rows))


def test_a_workbooks_chart_has_its_sheet(reader):
    table = reader.extract(workbook())
    assert (dict(table.rows), table.title, table.page, table.caption) == (
        FRUIT,
        "Fruit sold",
        1,
        "Sales",
    )


def test_a_chart_without_a_copy_of_its_cells_is_looked_up():
    book, chart = openpyxl.Workbook(), LineChart()
    sheet = book.create_sheet("Bob's data")
    for row in ["Day", "In", "Out"], [date(2025, 1, 2), 4, "=B2*2"], [date(2025, 1, 3), 0, "=B3*2"]:
        sheet.append(row)
    chart.add_data(Reference(sheet, 2, 1, 3, 3), titles_from_data=True)
    chart.set_categories(Reference(sheet, 1, 2, 1, 3))
    book.create_chartsheet().add_chart(chart)
    (table,) = tables_in(saved(book))
    assert table.columns == ["Label", "In", "Out"]
    assert table.rows == [["2025-01-02", 4, None], ["2025-01-03", 0, None]]
    assert (table.verified, len(table.warnings)) == (False, 1)


def test_formulas_that_were_never_worked_out_are_not_zeros():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, chart = book.add_worksheet(), book.add_chart({"type": "line"})
        sheet.write_column(0, 0, [5, "=A1+1", "=A2+1"])
        chart.add_series({"values": "=Sheet1!$A$1:$A$3"})
        sheet.insert_chart("C1", chart)
    (table,) = tables_in(file.getvalue())
    assert (table.rows, table.verified) == ([["1", 5], ["2", None], ["3", None]], False)


def test_hidden_rows_are_left_out_and_an_axis_gives_its_format():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, chart = book.add_worksheet(), book.add_chart({"type": "bar"})
        for row, cells in enumerate([("a", 0.25), ("Total", 1), ("b", 0.75)]):
            sheet.write_row(row, 0, cells)
        sheet.set_row(1, options={"hidden": True})
        chart.add_series({"categories": "=Sheet1!$A$1:$A$3", "values": "=Sheet1!$B$1:$B$3"})
        chart.set_x_axis({"num_format": "0%"})
        sheet.insert_chart("D5", chart)
    (table,) = tables_in(file.getvalue())
    assert (table.rows, table.unit) == ([["a", 25], ["b", 75]], "%")


def test_what_is_cropped_from_a_picture_is_not_read(example_chart):
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(str(example_chart), 0, 0).crop_right = 0.2
    with Simplot(reader="geometry") as client:
        assert client.extract(saved(deck)).rows[-1] == ["2024", 86, 79]


def test_a_waterfall_is_read_through_the_names_that_excel_gives_its_cells():
    book = openpyxl.load_workbook(io.BytesIO(workbook()))
    for number, column in enumerate("AB"):
        name = f"_xlchart.v1.{number}"
        book.defined_names[name] = DefinedName(name, attr_text=f"Sales!${column}$1:${column}$4")
    chart = """<chartSpace><chartData><data id="0">
        <strDim type="cat"><f>_xlchart.v1.0</f></strDim><numDim><f>_xlchart.v1.1</f></numDim>
        </data></chartData><chart><plotArea><plotAreaRegion><series layoutId="waterfall" hidden="0">
        <tx><txData><v>Cash</v></txData></tx><dataId val="0"/>
        </series></plotAreaRegion></plotArea></chart></chartSpace>"""
    table = table_of(fromstring(chart), Book(saved(book)))
    assert (table.kind, table.columns[1], dict(table.rows)) == ("waterfall", "Cash", FRUIT)


@pytest.mark.parametrize(
    ("form", "unit"), [("mm:ss", None), ("_-* #,##0.00\\ _€_-", None), ("[$€-407]0", "€")]
)
def test_a_format_loses_no_value_and_invents_no_unit(form, unit):
    (table,) = tables_in(saved(slides((XL_CHART_TYPE.LINE, categories(["a"], form, A=[0.5])))))
    assert (table.rows, table.unit) == ([["a", 0.5]], unit)


def add_chart(document, number):
    xml = zipfile.ZipFile(io.BytesIO(workbook())).read("xl/charts/chart1.xml")
    kind = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml"
    part = Part(PackURI(f"/word/charts/chart{number}.xml"), kind, xml, document.part.package)
    link = document.part.relate_to(part, f"{RELATIONS}/chart")
    space = "http://schemas.openxmlformats.org/drawingml/2006/chart"
    element = parse_xml(f'<c:chart xmlns:c="{space}" xmlns:r="{RELATIONS}" r:id="{link}"/>')
    document.add_paragraph().add_run()._r.append(element)


@pytest.mark.parametrize("is_above", [True, False])
def test_a_word_files_charts_and_pictures_have_their_captions(reader, example_chart, is_above):
    document = docx.Document()
    photo().save(snapshot := io.BytesIO(), "JPEG")
    figures = [
        lambda: add_chart(document, 1),
        lambda: document.add_picture(snapshot),
        lambda: document.add_picture(str(example_chart)),
    ]
    for number, add in enumerate(figures, 1):
        steps = [lambda n=number: document.add_paragraph(f"Figure {n}: This one"), add]
        for step in steps if is_above else steps[::-1]:
            step()
    with Simplot(reader="geometry") as client:
        native, pasted = client.extract_many(saved(document))
    assert (dict(native.rows), native.caption, native.page) == (FRUIT, "Figure 1: This one", None)
    assert (pasted.rows[0], pasted.caption) == (["2021", 42, 95], "Figure 3: This one")


def test_a_picture_that_cannot_be_read_gets_a_warning_and_costs_no_chart(reader, caplog):
    deck = slides((XL_CHART_TYPE.LINE, categories(["a"], "General", A=[3])))
    photo().save(picture := io.BytesIO(), "PNG")
    deck.slides[0].shapes.add_picture(picture, 0, 0)
    assert (reader.extract(saved(deck)).rows, caplog.text) == ([["a", 3]], "")
    metafile = b"\1" + bytes(39) + b" EMF" + bytes(64)
    assert reader.extract(rezipped(saved(deck), image1=metafile)).rows == [["a", 3]]
    assert "such as EMF, were passed over (1)" in caplog.text


def rezipped(data, **parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        source = zipfile.ZipFile(io.BytesIO(data))
        for name in source.namelist():
            out.writestr(
                name, parts.get(name.rpartition("/")[2].partition(".")[0]) or source.read(name)
            )
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: workbook()[:2000], "truncated or damaged"),
        (lambda: rezipped(workbook(), chart1="<open"), "page 1: a chart or picture is damaged"),
        (lambda: rezipped(workbook(), chart1=" " * (2**28 + 1)), "over the limit of 256 MiB"),
        (lambda: bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "encrypted"),
    ],
)
def test_a_bad_file_gets_its_cause(reader, make, cause):
    with pytest.raises(InputError, match=cause):
        reader.extract(make())


def test_the_command_does_not_write_over_the_workbook_that_it_reads(tmp_path):
    (path := tmp_path / "book.xlsx").write_bytes(data := workbook())
    result = CliRunner().invoke(main, ["extract", str(path), "-o", str(path)])
    assert (result.exit_code, path.read_bytes()) == (2, data)
