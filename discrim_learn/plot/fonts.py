"""Installed fonts for the letters that the figure's own font lacks."""

import os
import unicodedata
from contextlib import suppress
from functools import cache
from weakref import WeakSet

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

from discrim_learn.errors import warn
from discrim_learn.events.labels import listed

# This font has a box for every letter. Unless it is asked for, matplotlib warns of each box.
BOXES = "Last Resort High-Efficiency"

_figures_warned_of: WeakSet[object] = WeakSet()


def cover(artist: Artist) -> None:
    """Give each text in `artist` whatever further font families its letters need.

    Letters that no installed font has are drawn as boxes, with one warning for the figure.
    """
    lacking = {text: _lacking_letters(text) for text in artist.findobj(Text)}
    letters = sorted(set().union(*lacking.values()))
    if not all(map(_family_for, letters)):
        _add_new_fonts()
    for text, own_letters in lacking.items():
        if own_letters:
            _add_families(text, own_letters)

    boxed = [letter for letter in letters if _family_for(letter) is None]
    figure = artist.get_figure(root=True)
    if boxed and figure not in _figures_warned_of:
        _figures_warned_of.add(figure)
        warn(
            f"No installed font has {listed(boxed, 3)}, so the figure shows boxes instead. "
            "Install a font for this script, such as one of the Noto fonts, and draw it again."
        )


def _lacking_letters(text: Text) -> list[str]:
    """The letters that the text's usual font lacks. Control characters are not drawn."""
    if text.get_text().isascii():
        return []
    usual_font = font_manager.findfont(text.get_fontproperties())
    return [
        letter
        for letter in dict.fromkeys(text.get_text())
        if unicodedata.category(letter) not in ("Cc", "Cf") and not _has_letter(usual_font, letter)
    ]


def _add_families(text: Text, letters: list[str]) -> None:
    wanted = [*text.get_fontfamily(), *map(_family_for, letters)]
    families = [family for family in dict.fromkeys(wanted) if family and family != BOXES]
    if None in wanted and BOXES in font_manager.get_font_names():  # It came with matplotlib 3.11.
        families.append(BOXES)
    text.set_fontfamily(families)


def _add_new_fonts() -> None:
    """Tell matplotlib of the fonts that were installed after it made its list, which it keeps."""
    known = {os.fspath(font.fname) for font in font_manager.fontManager.ttflist}
    for file in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, ValueError):  # It is damaged, or has only bitmaps.
            font_manager.fontManager.addfont(file)
            _family_for.cache_clear()


def _has_letter(font_file: str, letter: str) -> bool:
    try:
        return bool(font_manager.get_font(font_file).get_char_index(ord(letter)))
    except (OSError, RuntimeError):  # The font has been removed since matplotlib listed it.
        return False


@cache
def _family_for(letter: str) -> str | None:
    """An installed font family that has the letter, if there is one."""
    script = unicodedata.name(letter, "?").split()[0].lower()
    if script in ("hiragana", "katakana", "hangul", "ideographic"):
        script = "cjk"
    files = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and "Last Resort" not in font.name
    }

    def likeliest_first(family: str) -> tuple[bool, bool, bool, str]:
        # Opening every font takes seconds, so those named after the script are tried first.
        return script not in family.lower(), "Sans" not in family, "Mono" in family, family

    for family in sorted(files, key=likeliest_first):
        if _has_letter(files[family], letter):
            return family
    return None
