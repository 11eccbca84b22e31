"""The errors that a sampler may want to catch."""


class OutsideDomain(ValueError):
    """Well-formed input that the emulator does not cover. A sampler rejects such a point."""


class Unphysical(OutsideDomain):
    """Input that describes no universe, so that no other code would cover it either."""
