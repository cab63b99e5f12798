"""Work that a person or a schedule starts: indexing, digests, consolidation, tidying and checks."""
