import pytest

from transforms.errors import UserError
from transforms.sources.live.kafka_settings import KafkaSettings

ADDRESS = "kafka://a.example:9092,b.example:9092/posts"


@pytest.mark.parametrize(
    "text",
    [
        "sasl.username=ann\nsasl.password=hunter=2\n",
        "\ufeff# Saved on Windows\r\n\r\nsasl.username = ann \r\nsasl.password: hunter=2",
        "sasl.jaas.config=a.B required \\\n username='ann' password=\"hunter=2\";\n"
        "schema.registry.url=https://c.example\n",
    ],
)
def test_properties_are_read_as_people_save_them(text, tmp_path):
    (tmp_path / "login").write_text(text, encoding="utf-8")
    settings = KafkaSettings.of(ADDRESS, str(tmp_path / "login"))
    assert settings.properties == {"sasl.username": "ann", "sasl.password": "hunter=2"}
    assert "hunter" not in repr(settings) + settings.without_secrets("Refused hunter=2")


def test_a_stray_line_is_named_but_not_quoted(tmp_path):
    (tmp_path / "login").write_text("sasl.password=\nhunter2\n")
    with pytest.raises(UserError, match="Line 2 of") as refusal:
        KafkaSettings.of(ADDRESS, str(tmp_path / "login"))
    assert "hunter2" not in str(refusal.value)
