"""Small documents, made here."""

import io
import zipfile

from office_oxide import XlsxWriter

_W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_SCHEMAS = "http://schemas.openxmlformats.org"


def zipped(members, encoding=None):
    """With `encoding`, the names are written as Windows writes them."""

    class Member(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            self.create_system = 0
            return self.filename.encode(encoding), self.flag_bits

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as package:
        for name, content in members.items():
            package.writestr(Member(name) if encoding else name, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def locked_zip(name):
    content = bytearray(zipped({name: "secret"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


def docx(*paragraphs):
    """A paragraph is a text, or the XML of its runs."""
    runs = (text if text.startswith("<") else f"<w:r><w:t>{text}</w:t></w:r>" for text in paragraphs)
    body = "".join(f"<w:p>{each}</w:p>" for each in runs)
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"><Relationship Id="r1" '
            f'Type="{_SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
            "word/document.xml": f'<w:document xmlns:w="{_W}"><w:body>{body}</w:body></w:document>',
        }
    )


def xlsx(*cells):
    book = XlsxWriter()
    sheet = book.add_sheet("Sheet")
    for number, cell in enumerate(cells):
        book.set_cell(sheet, 0, number, cell)
    return book.to_bytes()


def ofd(*lines):
    """Each character is an object of its own."""
    objects = "".join(
        f'<TextObject Boundary="{x * 5} {y * 7} 5 5"><TextCode X="0" Y="5">{character}</TextCode></TextObject>'
        for y, line in enumerate(lines)
        for x, character in enumerate(line)
    )
    space = 'xmlns="http://www.ofdspec.org/2016"'
    return zipped(
        {
            "OFD.xml": f"<OFD {space}><DocBody><DocRoot>/Doc_0/Document.xml</DocRoot></DocBody></OFD>",
            "Doc_0/Document.xml": f'<Document {space}><Pages><Page BaseLoc="Pages/P/Content.xml"/></Pages></Document>',
            "Doc_0/Pages/P/Content.xml": f"<Page {space}><Content><Layer>{objects}</Layer></Content></Page>",
        }
    )


def pdf(*pages, locked=False):
    """A page is a line of ASCII text, or None for a picture that fills it."""
    picture = "612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for text in pages:
        stream = picture if text is None else f"BT /F 12 Tf 72 700 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    key = f"<{'ab' * 32}>"
    lock = f"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>" if locked else ""
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{lock}>>\n%%EOF\n".encode()
