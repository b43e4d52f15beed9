"""Stemmed ROUGE F1 from rouge-score, with a tokenizer that keeps every script."""

import unicodedata
from functools import lru_cache

import regex
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""Scripts written without spaces, where each character counts as a word."""
_WORD = regex.compile(rf"{UNSPACED}\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+", regex.V1)
_stem = lru_cache(maxsize=2**16)(DefaultTokenizer(use_stemmer=True).tokenize)


class Tokenizer:
    """The library's own tokens for ASCII words. It would drop the others."""

    def tokenize(self, text: str) -> list[str]:
        words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        return [token for word in words for token in (_stem(word) if word.isascii() else [word])]


_scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=Tokenizer())


def rouge(truth: str, title: str) -> dict[str, float]:
    """From 0 to 100."""
    return {name: 100.0 * score.fmeasure for name, score in _scorer.score(truth, title).items()}
