"""From a video's sound, or its transcript, to the sentences that a summary keeps."""

DEFAULT_SPEECH_MODEL = "openai/whisper-small"
