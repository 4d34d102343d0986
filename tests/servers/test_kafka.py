from tests.servers.server import wait_until


def test_a_killed_broker_comes_back_at_its_address(kafka_broker):
    address = kafka_broker.address
    kafka_broker.kill()
    wait_until(lambda: not kafka_broker.is_ready(), "the port to close")
    kafka_broker.start()
    assert kafka_broker.is_ready()
    assert kafka_broker.address == address
