"""Protobuf classes made without a compiler, and their values as Confluent's serializer writes."""

from confluent_kafka.schema_registry import topic_subject_name_strategy
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass


def message(name, fields, **more):
    """A field's type is a scalar's name or a message's, with [] after it if it repeats."""
    described = []
    for number, (field, kind) in enumerate(fields.items(), 1):
        label = "LABEL_REPEATED" if kind.endswith("[]") else "LABEL_OPTIONAL"
        kind = kind.removesuffix("[]")
        typed = {"type": f"TYPE_{kind.upper()}"} if kind.islower() else {"type_name": kind}
        described.append({"name": field, "number": number, "label": label, **typed})
    return {"name": name, "field": described, **more}


def add_file(name, *messages, imports=(), **more):
    file = {"name": name, "package": "feed", "syntax": "proto3", "dependency": list(imports)}
    file = ParseDict(file | {"message_type": list(messages)} | more, FileDescriptorProto())
    descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


def class_of(name):
    return GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(f"feed.{name}"))


GOOGLE = ["timestamp", "wrappers", "any", "struct"]
ENTRY = message("CountsEntry", {"key": "bool", "value": "int64"}, options={"map_entry": True})
add_file("feed/place.proto", message("Place", {"city": "string"}))
add_file("feed/user.proto", message("User", {"home": "Place"}), imports=["feed/place.proto"])
add_file(
    "feed/post.proto",
    message(
        "Post",
        {
            "full_text": "string",
            "id": "uint64",
            "sent_at": "google.protobuf.Timestamp",
            "user": "User",
            "place": "Place",
            "reply_to": "Post",
        },
    ),
    message(
        "Other",
        {
            "text": "google.protobuf.StringValue",
            "kind": "Kind",
            "scores": "float[]",
            "raw": "bytes",
            "counts": "CountsEntry[]",
            "extras": "google.protobuf.Any[]",
            "loose": "google.protobuf.Struct",
            "day": "google.type.Date",
            "posts": "Post[]",
        },
        nested_type=[ENTRY, message("Note", {"id": "int32", "full_text": "string"})],
    ),
    enum_type=[{"name": "Kind", "value": [{"name": "PLAIN", "number": 0}]}],
    imports=[
        "feed/user.proto",
        "feed/place.proto",
        "google/type/date.proto",
        *(f"google/protobuf/{each}.proto" for each in GOOGLE),
    ],
)
add_file("feed/old.proto", message("Old", {"text": "string"}), syntax="proto2")
Post, Other, Note, Place, Old = map(class_of, ["Post", "Other", "Other.Note", "Place", "Old"])

# Newer clients would first ask the registry for the topic's subject.
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}


def serialized(registry, value, headers=None, **settings):
    context = SerializationContext("posts", MessageField.VALUE, headers)
    settings |= BY_TOPIC | {"use.deprecated.format": False}
    return ProtobufSerializer(type(value), registry.client, settings)(value, context)
