"""Imported only by the process that forks a worker's children, so that they share this work.

numba sets its compiler up even to load a cached kernel, which each child would otherwise repeat.
"""

from numba.core.registry import cpu_target

cpu_target.target_context.refresh()
