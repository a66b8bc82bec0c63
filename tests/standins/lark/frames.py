"""The long connection's protobuf frame, encoded here because the SDK takes seconds to import."""

SEQUENCE_ID, LOG_ID, SERVICE, METHOD, HEADER, PAYLOAD = 1, 2, 3, 4, 5, 8
DATA = 1
HEADERS = {"type": "event", "sum": "1", "seq": "0", "message_id": "0", "trace_id": "0"}


def event_frame(payload):
    fields = [(SEQUENCE_ID, 0), (LOG_ID, 0), (SERVICE, 1), (METHOD, DATA), (PAYLOAD, payload)]
    for key, value in HEADERS.items():
        fields.append((HEADER, _field(1, key.encode()) + _field(2, value.encode())))
    return b"".join(_field(number, value) for number, value in fields)


def _field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _varint(number):
    rest = number >> 7
    return bytes([number & 0x7F | 0x80]) + _varint(rest) if rest else bytes([number])
