"""The files: finding, reading and appending to them, behind the privacy gate."""
