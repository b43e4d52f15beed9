"""The settings of query-match."""

from dataclasses import dataclass

from vsbench import Method, hookimpl, lazy, setting


@dataclass(frozen=True)
class QueryMatchConfig:
    sentence_model: str = setting("sentence-transformers/all-MiniLM-L6-v2", "Embeds captions and the query")
    image_text_model: str = setting("google/siglip-base-patch16-224", "Embeds frames and the query")
    smoothing: float = setting(3.0, "How far scores are smoothed, in steps", gt=0, le=1000)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "query-match",
            lazy("vsbench_baselines.query_match:fit"),
            QueryMatchConfig,
            "How well each step's caption or frame matches the query, with no training",
            inputs=("query", "captions|frames"),
            trains=False,
            deterministic=True,
        )
    ]
