"""Runs each quick tool once on its sample, which compiles its kernels into numba's cache on disk."""

from core.catalog import TOOLS
from core.system.isolation_worker import die_with_parent
from core.tool import result_of


def warm_up() -> None:
    """Takes about a minute after an install, and a few seconds from then on."""
    for tool in TOOLS:
        for sample in (*tool.warm_ups, tool.sample) if tool.queue != "slow" else ():
            result_of(tool.run(sample.image, sample.values)).view()


if __name__ == "__main__":
    die_with_parent()
    print("Compiling the kernels, once...")
    warm_up()
