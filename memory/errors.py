"""Everything Quoth raises on purpose. Each message names the cause and the remedy.

QuothError
├── InputError      an argument is wrong; nothing was written
├── SettingsError   a setting, a config file or the workspace folder is wrong
└── StorageError    the disk refused a read or a write
"""


class QuothError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(QuothError, ValueError):
    """An argument is wrong. Nothing was written."""


class SettingsError(QuothError):
    """A setting, a config file or the workspace folder is wrong."""


class StorageError(QuothError):
    """The disk refused a read or a write."""
