"""An epoch of DR-DSN and of CA-SUM on 40 TVSum videos, against the plain form."""

from functools import partial

from benchmarks import plain_baselines
from benchmarks.timing import report, seconds, tvsum_parser, tvsum_videos
from vsbench import Context
from vsbench.core.registry import get_method

if __name__ == "__main__":
    videos = tvsum_videos(tvsum_parser(__doc__).parse_args().data, 40)
    for name in ("drdsn", "casum"):
        method, context = get_method(name), Context(device="cpu")
        ours = method.fit(videos, method.config(), context)
        plain = getattr(plain_baselines, name)(videos, method.config(), next(ours).weights(), context.seed)
        times = seconds(partial(next, plain), partial(next, ours))
        report(f"{name}, {context.hardware().get('precision', 'float32')}", *times)
