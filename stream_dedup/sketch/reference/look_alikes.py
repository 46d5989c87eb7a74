"""Where Cyrillic and Greek letters are a disguise, reads them as the Latin ones they pass for."""

from itertools import groupby

from stream_dedup.sketch.reference.folding import Cell
from stream_dedup.sketch.unicode import Kind


def unmasked(cells: list[Cell]) -> list[Cell]:
    """A word that mixes them with Latin letters is disguised.

    So are its text's other words, if that text has no Cyrillic or Greek but look-alikes.
    """
    if not any(cell.twin for cell in cells):
        return cells
    runs = [list(run) for _, run in groupby(cells, lambda c: c.kind in (Kind.LETTER, Kind.MARK))]
    is_all_disguised = any(map(_is_mixed, runs)) and not any(map(_is_genuine, cells))
    return [
        cell._replace(character=cell.twin) if cell.twin and is_disguised else cell
        for run in runs
        for is_disguised in [is_all_disguised or _is_mixed(run)]
        for cell in run
    ]


def _is_mixed(word: list[Cell]) -> bool:
    has_latin = any("a" <= cell.character <= "z" for cell in word)
    return has_latin and any(cell.twin for cell in word) and not any(map(_is_genuine, word))


def _is_genuine(cell: Cell) -> bool:
    return cell.kind == Kind.LETTER and "\u0370" <= cell.character < "\u0530" and not cell.twin
