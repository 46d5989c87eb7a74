"""JSON objects with every kind of value, of which some are damaged in a byte or two."""

NAMES = ["id", "text", "user", "é", "", "other", "user.text", r"te\u0078t"]
STRINGS = ["", "plain words, more than eight", "é日😀", r"\"\\\/\b\f\n\r\t", r"\u0000\u00e9\uFFFF"]
STRINGS += [r"\ud83d\ude00", "\x7f", "{[,:"] * 2 + [r"\ud83d", r"\ude00"]
NUMBERS = ["0", "7", "-0", "-2", "1.0", "1e5", "-1.5E-400", "2e+999", "9" * 19, "9" * 20, "1" * 70]
WORDS = ["true", "false", "null"] * 4 + ["NaN"]
DAMAGE = [bytes([byte]) for byte in b'"\\{}[],:0-+.eEu \t\n\r\0\x1f\x0c\x80\xc3\xed\xf4\xff'] + [
    b""
]


def mutated_documents(rng, count):
    def spaced(text):
        return rng.choice(["", "", "", " ", "\n", "\t\r"]).join(["", text, ""])

    def members(depth):
        names = rng.choices(NAMES, [9, 9, 9, 2, 1, 2, 0.3, 0.3], k=rng.randrange(4))
        return "{" + ",".join(spaced(f'"{n}"') + ":" + value(depth, n) for n in names) + spaced("}")

    def value(depth, name=""):
        kind = name if rng.random() < 0.7 else rng.choice(["id", "text", "user", "", "other"])
        if kind == "user" and depth:
            return spaced(members(depth - 1))
        if kind == "other" and depth:
            return "[" + ",".join(value(depth - 1) for _ in range(rng.randrange(3))) + "]"
        if kind == "text":
            return spaced('"' + "".join(rng.choices(STRINGS, k=rng.randrange(3))) + '"')
        return spaced(rng.choice(NUMBERS if kind == "id" else WORDS))

    def document():
        data = bytearray(members(3).encode())
        while rng.random() < 0.25:
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randrange(2)] = rng.choice(DAMAGE)
        return bytes(data)

    return [document() for _ in range(count)]
