"""Tells which texts have too few words to be judged."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.recipe import Recipe

_IDEOGRAPHS = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Thai, Lao, Burmese, Khmer and kana.
_SYLLABLES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uff66-\uff9f"
_LINK = r"(?:(?i:https?://|www\.)|[a-z0-9.-]{1,64}\.[a-z]{2,6}/)[!-~]+"
_NO_WORD = rf"(?:RT:? ?)?@\w+|{_LINK}|&#?\w{{2,8}};|[\W_]"
_IN_WORD = rf'[^\s,;:="|{_IDEOGRAPHS}{_SYLLABLES}]|(?<=\d)[,:](?=\d)'
# Scripts without spaces are weighed as in sketch/wording.py.
_WORD = rf"[{_IDEOGRAPHS}]{{1,2}}|[{_SYLLABLES}]{{1,3}}|\w(?>{_IN_WORD})*+"


class Shortness:
    """Links, mentions, punctuation and emoji are no words."""

    def __init__(self, least_words: int, recipe: Recipe) -> None:
        self._has_enough = re.compile(f"(?>(?>{_NO_WORD})*+(?:{_WORD})){{{least_words}}}").match
        self._is_markup = recipe.markup

    def __call__(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        if self._is_markup:
            from stream_dedup.sketch.markup import page_text

            texts = list(map(page_text, texts))
        return np.array([not self._has_enough(text) for text in texts], np.bool_)
