"""Some files are sent in place of a bot by mistake. This file says what each is, and what to send."""

import os

from arena.text import printable

SEND_CODE = "Send the bot's code: one source file, or a zip of its folder."
_NOTEBOOK = "a Jupyter notebook"
_KINDS = {
    "a PDF": (".pdf",),
    "a Word document": (".doc", ".docx"),
    "a text document": (".odt", ".rtf", ".pages"),
    "a slide show": (".ppt", ".pptx", ".odp"),
    "a spreadsheet": (".xls", ".xlsx", ".ods"),
    "a picture": (".png", ".jpg", ".jpeg", ".gif", ".heic"),
    _NOTEBOOK: (".ipynb",),
}


def document_kind(name: str) -> str:
    """Say what kind of document has such a name, or return "" if none does."""
    suffix = os.path.splitext(name)[1].lower()
    return next((kind for kind, suffixes in _KINDS.items() if suffix in suffixes), "")


def not_a_bot(name: str) -> str:
    """Return the refusal of a document."""
    kind = document_kind(name)
    advice = "Export its code as a .py script that calls run, and send that." if kind == _NOTEBOOK else SEND_CODE
    return f"{printable(name)} is {kind}, not a bot. {advice}"
