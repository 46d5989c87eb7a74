"""The whole numbers of Avro and Protobuf: seven bits to a byte, the lowest first."""

_MOST_BYTES = 10


def read_varint(data: bytes, start: int) -> tuple[int, int]:
    """The number, and where it ends. Raises ValueError if it does not."""
    number = 0
    for place, byte in enumerate(data[start : start + _MOST_BYTES]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, start + place + 1
    raise ValueError("a number is cut short")


def read_count(data: bytes, start: int) -> tuple[int, int]:
    """The same in zigzag form, where the lowest bit is the sign. It may not be negative."""
    number, end = read_varint(data, start)
    if number & 1:
        raise ValueError("a count is negative")
    return number >> 1, end
