"""The most that one message may hold, and the causes given past that."""

LARGEST_MESSAGE = 8 * 2**20  # bytes
# Far beyond real messages, and far enough below Python's recursion limit that whether a message
# decodes never depends on who calls.
DEEPEST_NESTING = 256

TOO_LARGE = "the message is larger than the limit of 8 MiB"
TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST_NESTING} levels"
NOT_UTF8 = "not valid UTF-8"
