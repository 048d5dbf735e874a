"""Tags and conversions."""

from .conversions import FORMAT_2
from .tags import TAGS

TAGS.update({})
FORMAT_2.update({})
