"""The webhooks that an administrator has listed in the file that `TENURE_WEBHOOKS` names."""

import hmac
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from django.conf import settings
from pydantic import Field

from tenure.errors import Refused
from tenure.posting import Reply, post_json, usable_address
from tenure.settings_file import Listed, Secret, read_sections
from tenure_core import clock
from tenure_core.models import Channel

Topic = Literal["due", "alarms", "lifecycle"]
SECRET_PREFIX = "whsec_"
SHORTEST_KEY_BYTES = 24


class Webhook(Listed):
    noun: ClassVar[str] = "webhook"

    format: Literal["slack", "teams", "json"]
    url: Secret
    secret: Secret
    # It hears of the models that have these keys or belong to the teams of these names.
    models: list[str] = []
    teams: list[str] = []
    topics: list[Topic] = Field(default=list(get_args(Topic)), min_length=1)
    seconds: float = Field(default=15, gt=0, le=60)

    def hears(self, topic: str, model: Any) -> bool:
        return topic in self.topics and (model.key in self.models or model.team.name in self.teams)

    def post(self, message_id: str, body: bytes) -> Reply:
        # Whoever has a Slack or Teams address can post to it, so the address is a secret too.
        address = usable_address(self.reveal(self.url), carries_secret=True)
        if address is None:
            raise self.refusal("needs a url that begins with https:// and holds no user name.")
        headers = self.signed_headers(message_id, int(clock.now().timestamp()), body)
        return post_json(self, address, body, headers, self.seconds, most_bytes=100)

    def signed_headers(self, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
        """As the Standard Webhooks specification asks, so that its libraries can verify them."""
        signature = hmac.digest(self._key(), f"{message_id}.{timestamp}.".encode() + body, "sha256")
        return {
            "webhook-id": message_id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }

    def _key(self) -> bytes:
        encoded = self.reveal(self.secret).removeprefix(SECRET_PREFIX)
        with suppress(ValueError):
            if len(key := b64decode(encoded, validate=True)) >= SHORTEST_KEY_BYTES:
                return key
        raise self.refusal("needs a secret in base64, such as `openssl rand -base64 32` prints.")


def load_webhooks() -> dict[str, Webhook]:
    """Each by its name, and none if there has never been a file."""
    path = Path(settings.TENURE_WEBHOOKS)
    if not path.exists() and Channel.objects.exists():
        raise Refused(f"{path.name} is missing. Every machine needs it. To turn webhooks off, leave it empty.")
    sections = read_sections(path, Webhook.noun)
    webhooks = {name: Webhook.from_section(path, name, section) for name, section in sections.items()}
    for webhook in webhooks.values():
        if not (webhook.teams or webhook.models):
            raise webhook.refusal("must list the teams or the models that it hears of.")
    return webhooks
