"""The little of Protocol Buffers that kubectl's permission checks and Prometheus's remote write need."""


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes((*encoded, number))


def delimited(field: int, payload: bytes) -> bytes:
    return varint(field << 3 | 2) + varint(len(payload)) + payload


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for position, byte in enumerate(data[at : at + 10]):
        number |= (byte & 0x7F) << 7 * position
        if byte < 0x80:
            return number, at + position + 1
    raise ValueError("a number does not end")


def read_delimited(message: bytes) -> dict[int, bytes]:
    """A message's strings and submessages, by field number."""
    fields, at = {}, 0
    while at < len(message):
        tag, at = _read_varint(message, at)
        number, at = _read_varint(message, at)
        if tag & 7 == 2:
            fields[tag >> 3], at = message[at : at + number], at + number
        elif tag & 7:
            raise ValueError("a field has an unexpected type")
    return fields
