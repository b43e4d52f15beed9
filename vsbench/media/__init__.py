"""From a video file to features, shots and a summary. The modules here need the video extra."""

DEFAULT_BACKBONE = "resnet18.a1_in1k"
DEFAULT_BUDGET = 0.15
DEFAULT_METHOD, QUERY_METHOD = "trsum-plus", "query-match"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
