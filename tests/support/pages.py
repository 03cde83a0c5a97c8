"""Reading an HTML page in tests."""

from html.parser import HTMLParser

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "$\\frac{$ 顔 </svg><script>"


class Page(HTMLParser):
    """Its tags with their attributes, its visible text, and its tables' rows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self._texts, self._inside = [], [], [], None
        self.feed(html)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._inside = tag
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside != "style":
            self._texts.append(data)
        if self._inside in ("td", "th"):
            self.rows[-1].append(data)

    def named(self, *names):
        return [attributes for tag, attributes in self.tags if tag in names]
