"""How much F does pure noise gain when delta is chosen on each fold's test labels?"""

import argparse

import h5py
import numpy as np

import vsbench

DELTAS, DRAWS = np.array([0.5, 0.6, 0.7, 0.8, 0.9]), 50

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="TVSum's HDF5 file")
data = parser.parse_args().data
with h5py.File(data) as file:
    steps = {video: len(group["picks"]) for video, group in file.items()}

rng, fixed, tuned = np.random.default_rng(0), [], []
for _ in range(DRAWS):
    # One row of noise for each delta, scored in one go as if the rows were checkpoints.
    noise = {
        video: rng.normal(DELTAS[:, None], 0.1, (len(DELTAS), n)).clip(0, 1) for video, n in steps.items()
    }
    scored = vsbench.evaluate(noise, "tvsum-5fold", data)
    f = scored.pivot_table("f_score", index="fold", columns="checkpoint")
    fixed.append(f[0].mean())
    tuned.append(f.max(axis=1).mean())

print(f"delta 0.5: F {np.mean(fixed):.2f}. Best delta in each fold: F {np.mean(tuned):.2f}.")
gains = np.subtract(tuned, fixed)
print(f"Gain: {gains.mean():.2f}, with SD {gains.std(ddof=1):.2f} over draws.")
