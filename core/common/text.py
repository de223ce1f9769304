"""Text folding for search and matching. No Django."""

import unicodedata


def fold_text(text: str) -> str:
    """Lower case without accents, so that "ARAPLI", "Araplı" and "arapli" are equal.

    `casefold()` alone leaves the dotless ı as it is, and turns İ into i with a combining dot.
    """
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))
