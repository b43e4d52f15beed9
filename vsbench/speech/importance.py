"""Scores a talk's sentences, and tells its content from its chatter. Nothing here is trained."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vsbench.io.arrays import Array, unit_length
from vsbench.media import SENTENCE_MODEL
from vsbench.signals import standardised

Embed = Callable[[str, Sequence[str]], Array]
"""From a sentence model's name and some texts to their unit vectors."""

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CHATTER = (
    "Good afternoon everybody, and welcome.",
    "Thank you very much for the introduction and for inviting me.",
    "Can you all hear me and see my screen?",
    "Sorry, we have a technical problem with the slides or the microphone.",
    "Let's take a short break for coffee or lunch.",
    "Please switch off your mobile phones.",
    "Okay, so, um, let's move on to the next slide.",
    "I would like to thank my colleagues, students and funders.",
    "That's the end of my talk, thank you for your attention.",
    "Are there any questions?",
    "Please like, share and subscribe.",
    "I am running out of time.",
    "The exits, toilets and parking are outside.",
    "Yeah, right, I think that's fine.",
)
"""What people say in any talk. A sentence that is nearer to one than to the topic is chatter."""
_SIGNPOST = re.compile(
    r"\b(main|key|central|most important) (result|finding|point|idea|message|conclusion|lesson|thing)"
    r"|\b(in conclusion|to conclude|in summary|to sum up|to summari[sz]e|take-?(away|home)|bottom line)"
    r"|\bwe (found|conclude|showed) that\b",
    re.IGNORECASE,
)
"""Words with which a speaker says that a sentence matters (Edmundson, 1969)."""
_COMMON_ENGLISH = frozenset(
    ["the", "and", "of", "that", "it", "you", "this", "are", "with", "is", "to", "we"]
)


class Importance(NamedTuple):
    scores: Array
    """(sentences,) higher for those that say more about the topic, or about the query."""
    is_chatter: Array
    vectors: Array


def is_english(sentences: Sequence[str]) -> bool:
    words = re.findall(r"\w+", " ".join(sentences).casefold())
    return sum(each in _COMMON_ENGLISH for each in words) >= 0.08 * len(words)


def importance(sentences: Sequence[str], query: str, embed: Embed) -> Importance:
    model = SENTENCE_MODEL if is_english(sentences) else MULTILINGUAL_MODEL
    vectors, chatter = embed(model, sentences), embed(model, CHATTER)
    like_chatter, words = (vectors @ chatter.T).max(1), np.array([len(each.split()) for each in sentences])

    # The topic is the other sentences' mean, with little weight on chatter, less what any talk would have.
    weighted = (words * np.exp(-standardised(like_chatter)))[:, None] * vectors
    others, usual = weighted.sum(0) - weighted, unit_length(chatter.mean(0)[None])
    relevance = on_topic = np.einsum("ij,ij->i", vectors, unit_length(others - others @ usual.T * usual))
    # A field's terms are long words, and the sentences that carry the content are full of them.
    terms = np.array([len({*re.findall(r"\w{7,}", each.casefold())}) for each in sentences]) / np.sqrt(words)
    if query:
        relevance = vectors @ embed(model, [query])[0]
        scores = 2 * standardised(relevance) + standardised(terms)
    else:
        signposted = np.array([bool(_SIGNPOST.search(each)) for each in sentences]) & (
            on_topic > np.median(on_topic)
        )
        scores = standardised(on_topic) + standardised(terms) + 2 * signposted
    return Importance(scores, like_chatter > np.maximum(relevance, on_topic), vectors)
