"""Prints a topic of changes as Confluent's Avro consumer decodes it: read_avro.py BROKER REGISTRY TOPIC."""

import sys

from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

broker, registry, topic = sys.argv[1:]
decode = AvroDeserializer(SchemaRegistryClient({"url": registry}))
consumer = Consumer({"bootstrap.servers": broker, "group.id": topic, "enable.partition.eof": True})
consumer.assign([TopicPartition(topic, 0, 0)])
while not (message := consumer.poll(60)).error():
    key = decode(message.key(), SerializationContext(topic, MessageField.KEY))
    value = decode(message.value(), SerializationContext(topic, MessageField.VALUE))
    words = ["tombstone"] if value is None else [value["op"], *(value["after"] or {}).values()]
    print(key["id"], *words)
consumer.close()
