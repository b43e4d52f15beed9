"""What lies in a QVHighlights folder."""

from pathlib import Path

TEST_FILE, TRAINING_FILE = "highlight_val_release.jsonl", "highlight_train_release.jsonl"
FEATURES = "features"
"""The folder of VID.npz files, and the array in each."""
STEP_SECONDS = 2


def folder_of(path: Path) -> Path:
    """Users name the folder, or a file of labels in it."""
    return path.parent if path.name in (TEST_FILE, TRAINING_FILE) else path
