"""A seeded, made-up organisation whose true interests are known."""

from tiecast.streams.generate.organisation import Organisation

__all__ = ["Organisation"]
