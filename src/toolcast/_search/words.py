"""Splits names, descriptions and queries into the same words, in any script."""

import functools
import re
import unicodedata

_INSIDE_CAMEL_CASE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, and Korean joins endings to them.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")

STOP_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could did do does for from had has have he her
    him his how i if in into is it its just kindly like me my need of on or our please s she should so some t tell than
    that the their them then there these they this those to us want was we were what when where which who why will with
    would you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """The words of a text, in lower case and without accents. `getHTTPStatus` and `get_http_status` give three."""
    text = _INSIDE_CAMEL_CASE.sub(" ", text)
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = "".join(map(_plain, unicodedata.normalize("NFKD", text).casefold()))
    found = []
    for word in _UNSPACED.sub(r" \1 ", unicodedata.normalize("NFC", plain)).split():
        if _UNSPACED.match(word):  # Each pair of characters stands for a word, and so does each ideograph.
            found += [word[at : at + 2] for at in range(max(len(word) - 1, 1))]
            found += [character for character in word if "\u3400" <= character <= "\u9fff" and len(word) > 1]
        else:
            found.append(word)
    return found


@functools.lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    """Nothing for an accent, a space for punctuation. Other marks, such as Hindi's vowels, are part of a word."""
    if "\u0300" <= character <= "\u036f":
        return ""
    return character if unicodedata.category(character)[0] in "LNM" else " "
