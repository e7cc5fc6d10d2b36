"""Any message survives the trip through JSON, and protobuf's own JSON is read too."""

import random

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.json_format import MessageToJson
from google.protobuf.message_factory import GetMessageClass

from tests.harness import METHODS
from tickwell_admin.json_messages import from_json, to_json


def value_for(field, luck):
    if field.message_type:
        return fields_for(field.message_type, luck)
    if field.enum_type:
        return luck.choice(field.enum_type.values).number
    if field.name.endswith("_json"):
        return '{"a":[1.10,"é"]}'
    return luck.choice(
        {
            Field.CPPTYPE_STRING: ["", "x", '张"\n'],
            Field.CPPTYPE_BOOL: [False, True],
            Field.CPPTYPE_DOUBLE: [0.0, 0.1],
            Field.CPPTYPE_INT64: [0, -1, 2**53 + 1],
        }.get(field.cpp_type, [0, 7])
    )


def fields_for(descriptor, luck):
    fields = {}
    for field in (each for each in descriptor.fields if luck.random() < 0.7):
        if field.message_type and field.message_type.GetOptions().map_entry:
            fields[field.name] = {"k": value_for(field.message_type.fields[1], luck)}
        else:
            value = value_for(field, luck)
            fields[field.name] = [value] if field.is_repeated else value
    return fields


def test_every_message_is_read_back_as_it_was():
    luck = random.Random(1)
    descriptors = [each for m in METHODS.values() for each in (m.input_type, m.output_type)]
    for descriptor in descriptors * 3:
        kind = GetMessageClass(descriptor)
        message = kind(**fields_for(descriptor, luck))
        for text in (to_json(message), MessageToJson(message).encode()):
            from_json(text, copy := kind())
            assert copy == message, text
