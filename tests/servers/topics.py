"""Topics on a test's broker."""

import uuid


class Topic:
    def __init__(self, broker, partitions=1, name=None, **properties):
        from confluent_kafka import Producer, admin

        self.name, self._requests = name or uuid.uuid4().hex, admin
        self.address = f"kafka://{broker}/{self.name}"
        properties |= {"bootstrap.servers": broker, "log_level": 0}
        self._admin = admin.AdminClient(properties)
        self._connect = lambda: Producer(properties)
        self._admin.create_topics([admin.NewTopic(self.name, partitions, 1)])[self.name].result()

    def send(self, messages, partition=0):
        """`partition` may be a function of a message's number."""
        producer = self._connect()
        for number, message in enumerate(messages):
            place = partition(number) if callable(partition) else partition
            producer.produce(self.name, message, partition=place)
            if number % 50_000 == 49_999:
                producer.flush()
        assert producer.flush(120) == 0

    def widen(self, partitions):
        request = self._requests.NewPartitions(self.name, partitions)
        self._admin.create_partitions([request])[self.name].result()

    def expire(self, offset):
        from confluent_kafka import TopicPartition

        for done in self._admin.delete_records([TopicPartition(self.name, 0, offset)]).values():
            done.result()

    def delete(self):
        self._admin.delete_topics([self.name])[self.name].result()
