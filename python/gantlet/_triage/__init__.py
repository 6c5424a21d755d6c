"""From a run's failures to its bugs. The core shrinks and groups; coverage tools and results are handled here."""
