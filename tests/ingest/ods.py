"""Write a small OpenDocument spreadsheet."""

import zipfile

_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns"


def cell(text, attributes=""):
    start = f'<table:table-cell office:value-type="string" {attributes}>'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def row(*cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def save_ods(path, *rows):
    prefixes = " ".join(
        f'xmlns:{name}="{_NAMESPACE}:{name}:1.0"' for name in ("office", "table", "text", "calcext")
    )
    sheet = f'<table:table table:name="labels">{"".join(rows)}</table:table>'
    body = f"<office:body><office:spreadsheet>{sheet}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest xmlns="{_NAMESPACE}:manifest:1.0"/>')
        archive.writestr(
            "content.xml", f"<office:document-content {prefixes}>{body}</office:document-content>"
        )
    return path
